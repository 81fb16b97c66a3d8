"""Id mapping: where an export's scopes, authors and ids go in the importer's team. docs/import-export.md states the
rules.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet

from accounts import audit, events, scope_names
from accounts.access import Actor, lock_scope
from accounts.models import AuditEvent, Level, Principal, Scope
from accounts.models.teams import validate_name
from accounts.teams import ensure_agent, spelling_among
from core.errors import Forbidden, Invalid, Problem
from core.text import digest
from memories.models import Memory
from procedures.models import Procedure
from transfer.exporter.columns import Kind
from transfer.exporter.selection import Fields
from transfer.restore.lines import Header

SET_ASIDE = "imported"


@dataclass(frozen=True)
class Options:
    """What the importer asked for. The API's fields of the same names say what each means."""

    scope: str | None = None
    dry_run: bool = False
    move: bool = False
    grants: bool = False
    retention: bool = False
    # No field of the API: what was made since then is the restore's own.
    began_at: datetime | None = None


class Destination:
    """For one batch of lines, so that rights are checked afresh for each."""

    def __init__(self, actor: Actor, header: Header, options: Options, *, has_importers: bool) -> None:
        """`has_importers`: somebody else's export holds the importer's own scope, which is thus taken."""
        self.actor, self.team, self.header, self.options = actor, actor.team, header, options
        has_one_pin = len(actor.pins) == 1 and not scope_names.is_pattern(actor.pins[0])
        self.named = actor.one_scope_name(options.scope) if options.scope or has_one_pin else None
        self.is_admin = actor.is_admin and not actor.pins and not actor.is_read_only
        self._has_importers = has_importers
        self._scopes: dict[str, Scope] = {}
        self._taken: dict[str, bool] = {}
        self._periods: dict[str, int | None] = {}
        # What the line that is being written should be reported for, though it was imported.
        self.remarks: list[str] = []

    def scope(self, name: str) -> Scope:
        """A new sub-scope is unsaved until it is opened, and so is any new scope in a dry run."""
        if name not in self._scopes:
            if (found := self._original(name) or self._writable(*self._substitutes(name))) is None:
                raise Forbidden("You may write neither its scope nor a sub-scope to put it in.")
            self._scopes[name] = found
        return self._scopes[name]

    def period_days(self, scope: Scope) -> int | None:
        """The retention period that holds there now."""
        if scope.name not in self._periods:
            inherited = scope.parent.sub_scope_retention_days if scope.parent else None
            self._periods[scope.name] = scope.retention_days or inherited
        return self._periods[scope.name]

    def owner(self, handle: str | None) -> Principal:
        """Of working memory. Version 1 names none, as it holds the exporter's alone."""
        handle = handle or self.header.exported_by
        is_exporters = handle == self.header.exported_by
        if self.is_admin and not (is_exporters and self.named) and (found := self.principal(handle)):
            return found
        if self.options.dry_run and self.makes(handle):
            return self.actor.principal
        if is_exporters or handle == self.actor.principal.handle:
            return self.actor.principal
        raise Forbidden("It is another's working memory, which only an admin can restore.")

    def author(self, handle: str | None) -> Principal:
        """Only an admin speaks for others."""
        if not handle or not self.is_admin:
            return self.actor.principal
        return self.principal(handle) or self.actor.principal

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

    def principal(self, handle: str) -> Principal | None:
        """An admin's restore makes an agent that is missing."""
        kind, _, name = handle.partition(":")
        found = Principal.objects.filter(team=self.team, kind=kind, name=name).first()
        if found or self.options.dry_run or not self.makes(handle):
            return found
        return ensure_agent(self.team, name, by=self.actor.principal.handle, distinct=False)

    def makes(self, top: str) -> bool:
        """Whether this agent or named scope is made where it is missing. A member needs an account, so none is."""
        return self.is_admin and _is_name(top.removeprefix("agent:")) and not self._is_taken_in_other_case(top)

    def _is_taken_in_other_case(self, top: str) -> bool:
        """By what was here before. A pair that the export itself holds comes back as a pair."""
        if top not in self._taken:
            scopes = Scope.objects.filter(team=self.team, parent=None)
            if self.options.began_at:
                scopes = scopes.filter(created_at__lt=self.options.began_at)
            self._taken[top] = spelling_among(scopes, top) != top
        return self._taken[top]

    def was_set_aside(self, name: str, holder: str) -> bool:
        """Whether `holder` is where a restore puts the records of `name` when they do not go to their own scope."""
        own, (top, slash, sub) = self.actor.principal.handle, name.partition("/")
        if top == self.header.exported_by and holder == (_sub_scope(own, sub) if slash else own):
            return True
        base, marked, _ = holder.partition(f"/{SET_ASIDE}/")
        return bool(marked) and holder == _sub_scope(base, f"{SET_ASIDE}/{name}")

    @cached_property
    def moved_on_purpose(self) -> set[str]:
        """The ids of the memories and procedures that somebody has moved, as far back as the audit log goes."""
        moves = AuditEvent.objects.filter(team=self.team, action__in=["memory.move", "procedure.move"])
        return {uid for uids in moves.values_list("details__memory", "details__procedure") for uid in uids if uid}

    def _original(self, name: str) -> Scope | None:
        if self.named or name.startswith("."):
            return None
        top, slash, _ = name.partition("/")
        may_have_sub_scopes = ":" in top
        is_missing = self.makes(top) and not Scope.objects.filter(team=self.team, name=top).exists()
        if is_missing and (may_have_sub_scopes or not slash):
            if self.options.dry_run:
                return Scope(team=self.team, name=name)
            if may_have_sub_scopes:
                self.principal(top)
            elif Scope.objects.get_or_create(team=self.team, name=top)[1]:
                audit.record(self.actor, "scope.create", scope=top)
        return self._writable(name)

    def _substitutes(self, name: str) -> Iterator[str]:
        own, header = self.actor.principal.handle, self.header
        top, slash, sub = name.partition("/")
        is_exporters = top == header.exported_by and not (self._has_importers and not self.named)
        below = sub if is_exporters and slash else f"{SET_ASIDE}/{name}"
        if self.named:
            if name == (header.only_scope or header.exported_by):
                yield self.named
                return
            yield _sub_scope(self.named, below)
        elif is_exporters:
            yield own + slash + sub
        yield _sub_scope(own, below)

    def _writable(self, *names: str) -> Scope | None:
        for name in names:
            with suppress(Problem):
                return self.actor.scope_to_write(name)
        return None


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
