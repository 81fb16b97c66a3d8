"""Erasing for good: a subject, a scope, an entity or a procedure. A memory's `erase` is with its other changes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, Unpack

from brain_client.arguments import Id, ScopedWrite, Write
from brain_client.decorators import operation
from brain_client.operations.general import accepted
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, segment
from brain_client.results import ErasurePreview, Fields, Job, SubjectErasurePreview

Preview = TypeVar("Preview")


class Erasure(Resource[Runner]):
    @operation
    def erase_subject(
        self,
        name: str,
        *,
        aliases: Sequence[str] | None = None,
        known_aliases: bool | None = None,
        scopes: Sequence[str] | None = None,
        dry_run: bool = True,
        **write: Unpack[Write],
    ) -> Plan[SubjectErasurePreview | Job]:
        """Count what names a person, or with `dry_run=False` start the job that erases it for good.

        It covers all the scopes that you may read unless `scopes` names some, whatever the client's default scope.
        """
        body = {"name": name, "aliases": aliases, "known_aliases": known_aliases, "scopes": scopes, "dry_run": dry_run}
        return self._post("/subjects/erase", _job_or(SubjectErasurePreview), {**body, **write})

    @operation
    def erase_scope(
        self,
        scope: str,
        *,
        sub_scopes: bool | None = None,
        copies: bool | None = None,
        dry_run: bool = True,
        **write: Unpack[Write],
    ) -> Plan[ErasurePreview | Job]:
        """Count what a scope holds, or with `dry_run=False` start the job that erases it for good."""
        body = {"scope": scope, "sub_scopes": sub_scopes, "copies": copies, "dry_run": dry_run}
        return self._post("/scopes/erase", _job_or(ErasurePreview), {**body, **write})

    @operation
    def erase_entity(self, id: Id, *, dry_run: bool = True, **write: Unpack[Write]) -> Plan[Fields | None]:
        """Count an entity's aliases, facts and relations, or with `dry_run=False` erase them with their history."""
        return self._post(f"/entities/{segment(id)}/erase", preview_or_nothing, {"dry_run": dry_run, **write})

    @operation
    def erase_procedure(self, slug: str, *, dry_run: bool = True, **write: Unpack[ScopedWrite]) -> Plan[Fields | None]:
        """Count a procedure's versions, runs and proposals, or with `dry_run=False` erase it with them."""
        body = self._scoped({"dry_run": dry_run, **write})
        return self._post(f"/procedures/{segment(slug)}/erase", preview_or_nothing, body)


def preview_or_nothing(answer: dict[str, Any] | None) -> Fields | None:
    return Fields(answer) if answer else None


def _job_or(preview: Callable[[dict[str, Any]], Preview]) -> Callable[[dict[str, Any]], Preview | Job]:
    return lambda answer: accepted(answer) if "job" in answer else preview(answer)
