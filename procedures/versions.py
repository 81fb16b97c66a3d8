"""Versioning: adding a version, which is the one way in which a procedure changes."""

from typing import Any

from django.db.models import Max
from django.utils import timezone

from accounts.access import open_scopes
from accounts.models import Principal
from core.errors import Conflict, NotFound
from core.text import digest
from procedures.evolution import due
from procedures.models import Procedure, Proposal, Version
from procedures.search_index import index_words
from procedures.steps import Step


def lock_procedure(procedure: Procedure) -> Procedure:
    """The row as it stands now, locked with its scope until the transaction ends."""
    open_scopes([procedure.scope])
    rows = Procedure.objects.filter(pk=procedure.pk, scope=procedure.scope_id).select_for_update(no_key=True)
    if (standing := rows.first()) is None:
        raise NotFound(f"The procedure '{procedure.slug}' has just been moved or erased.")
    standing.scope = procedure.scope
    return standing


def require_in_use(procedure: Procedure) -> None:
    if procedure.retired_at:
        why = f"'{procedure.slug}' is retired. Restore it first."
        raise Conflict(why, code="retired", slug=procedure.slug)


def latest(procedure: Procedure) -> Version:
    return procedure.versions.get(number=procedure.version)


def digest_of(steps: list[Step]) -> str:
    return digest(*(part for step in steps for part in (step.id, step.text)))


def add_version(
    procedure: Procedure, steps: list[Step], method: str, author: Principal | None, **fields: Any
) -> Version:
    """For a locked procedure. Title, description and tags carry over unless given. The caller checks and audits."""
    before = latest(procedure) if procedure.version else None
    carried = {name: getattr(before, name) for name in ("title", "description", "tags")} if before else {}
    place = {"team_id": procedure.team_id, "scope_id": procedure.scope_id, "procedure": procedure}
    version = Version(number=procedure.version + 1, method=method, author=author, **place, **carried | fields)
    version.steps = steps
    version.steps_digest = digest_of(steps)
    version.save()
    index_words(version)
    if before and before.steps_digest != version.steps_digest:
        procedure.answered_up_to = procedure.runs.aggregate(last=Max("pk"))["last"] or 0
    procedure.version, procedure.updated_at = version.number, timezone.now()
    procedure.save(update_fields=["version", "updated_at", "answered_up_to"])
    waiting = procedure.proposals.filter(state=Proposal.State.WAITING)
    waiting.update(state=Proposal.State.STALE, settled_at=procedure.updated_at)
    if before:
        due.mark(procedure)
    return version
