"""Where an export's scopes, authors and ids go in the importer's team. docs/export.md states the rules."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet

from accounts import audit, events, scope_names
from accounts.access import Actor, lock_scope
from accounts.models import Level, Principal, Scope
from accounts.models.teams import validate_name
from accounts.teams import ensure_agent
from brainkeep.transfer.exporting.columns import Kind
from brainkeep.transfer.exporting.selection import Fields
from brainkeep.transfer.restoring.lines import Header
from core.errors import Forbidden, Invalid, Problem
from core.text import digest
from memories.models import Memory
from procedures.models import Procedure

SET_ASIDE = "imported"


class Destination:
    """For one batch of lines, so that rights are checked afresh for each."""

    def __init__(self, actor: Actor, header: Header, scope: str | None, *, dry_run: bool) -> None:
        self.actor, self.team, self._header, self._dry_run = actor, actor.team, header, dry_run
        has_one_pin = len(actor.pins) == 1 and not scope_names.is_pattern(actor.pins[0])
        self._named = actor.one_scope_name(scope) if scope or has_one_pin else None
        self._is_admin = actor.is_admin and not actor.pins and not actor.is_read_only
        self._scopes: dict[str, Scope] = {}
        # What the line that is being written should be reported for, though it was imported.
        self.remarks: list[str] = []

    def scope(self, name: str) -> Scope:
        """A new sub-scope is unsaved until it is opened."""
        if name not in self._scopes:
            for candidate in self._candidates(name):
                with suppress(Problem):
                    self._scopes[name] = self.actor.scope_to_write(candidate)
                    break
            else:
                raise Forbidden("You may write neither its scope nor a sub-scope to put it in.")
        return self._scopes[name]

    def author(self, handle: str | None) -> Principal:
        """Only an admin speaks for others."""
        if not handle or not self._is_admin:
            return self.actor.principal
        return self._principal(handle) or self.actor.principal

    def rows(self, model: type[Model], *uids: UUID) -> QuerySet[Any]:
        """The team's rows that came from these ids, whoever may see them."""
        return model._default_manager.filter(team=self.team, uid__in=[*uids, *map(self.stand_in, uids)])

    def seen(self, model: type[Model], uid: UUID, field: str) -> Any:
        if (row := self.rows(model, uid).filter(scope__in=self.actor.scopes()).first()) is None:
            raise Invalid.field(field, f"It names a {model._meta.verbose_name} that was not imported.")
        return row

    def may_write(self, row: Any) -> bool:
        return self.actor.may(Level.WRITE, row.scope_id)

    def require_own(self, row: Memory | Procedure) -> None:
        """Before adding to a record, whose scope this locks. A file must not put words into another's mouth."""
        is_own = row.author_id == self.actor.principal.pk and self.may_write(row)
        if not is_own and not self.actor.may(Level.MANAGE, row.scope_id):
            raise Forbidden(f"It would add to a {row._meta.verbose_name} that is not yours.")
        lock_scope(Scope(pk=row.scope_id))
        events.scopes_changed([row.scope_id])

    def stand_in(self, uid: UUID) -> UUID:
        """For an id that another team of this server has. It is the same in every run, so nothing comes twice."""
        return uuid5(NAMESPACE_OID, f"{self.team.pk} {uid}")

    def new(self, kind: Kind, fields: Fields, scope_id: int, **more: Any) -> Any:
        """An unsaved row, with those of the line's fields that are plain columns of its table."""
        own = {field.name: field for field in kind.model._meta.concrete_fields}
        values = {"team": self.team, "scope_id": scope_id}
        for name, column in kind.columns.items():
            if (field := own.get(column.path or name)) is None:
                continue
            is_absent = field.null and fields[name] is None
            values[field.name] = self.author(fields[name]) if column.is_principal and not is_absent else fields[name]
        if "uid" in own and own["uid"].unique and kind.model._default_manager.filter(uid=fields["id"]).exists():
            values["uid"] = self.stand_in(fields["id"])
        return kind.model(**values | more)

    def _candidates(self, name: str) -> Iterator[str]:
        own, header = self.actor.principal.handle, self._header
        top, slash, sub = name.partition("/")
        is_exporters = top == header.exported_by
        below = sub if is_exporters and slash else f"{SET_ASIDE}/{name}"
        if self._named:
            if name == (header.only_scope or header.exported_by):
                yield self._named
                return
            yield _sub_scope(self._named, below)
        elif is_exporters:
            yield own + slash + sub
        elif top != own and not name.startswith("."):
            self._recreate(top)
            yield name
        yield _sub_scope(own, below)

    def _recreate(self, top: str) -> None:
        if not self._is_admin or self._dry_run:
            return
        if ":" in top:
            self._principal(top)
        elif _is_name(top) and Scope.objects.get_or_create(team=self.team, name=top)[1]:
            audit.record(self.actor, "scope.create", scope=top)

    def _principal(self, handle: str) -> Principal | None:
        kind, _, name = handle.partition(":")
        found = Principal.objects.filter(team=self.team, kind=kind, name=name).first()
        if found or kind != Principal.Kind.AGENT or not _is_name(name) or self._dry_run:
            return found
        return ensure_agent(self.team, name, by=self.actor.principal.handle)


def _is_name(name: str) -> bool:
    try:
        validate_name(name)
    except ValidationError:
        return False
    return True


def _sub_scope(base: str, below: str) -> str:
    top, _, sub = f"{base}/{below}".partition("/")
    if len(sub) > scope_names.SUB_NAME_CHARS:
        sub = f"{sub[: scope_names.SUB_NAME_CHARS - 13]}-{digest(sub)[:12]}"
    return f"{top}/{sub}"
