"""Access control: every read and write starts from an Actor, and asks it which scopes it may touch."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self, TypeVar

from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import events, scope_names
from accounts.models import Grant, Key, Level, Principal, Role, Scope, Team
from accounts.scope_ids import ScopeIds
from core import live
from core.database import Loader, execute, fetch, look_up, subquery
from core.errors import Forbidden, Invalid, NotFound
from core.text import shorten

Record = TypeVar("Record", bound=models.Model)

MOST_COMPILED = 10_000
_compiled: dict[tuple[object, ...], str] = {}
_SCOPES = Loader(Scope)
_MATCHED = """
    WITH found (id, name) AS ({scopes})
    SELECT (SELECT json_agg(id)::text FROM found), ARRAY(
        SELECT wanted FROM unnest(%s::text[]) wanted WHERE EXISTS (
            SELECT FROM found WHERE name = wanted OR (right(wanted, 1) = '*' AND starts_with(name, left(wanted, -1)))
        )
    )
"""


@dataclass(frozen=True)
class Actor:
    """An agent or member at work, with the key that it came by, if any. A key only ever narrows its rights."""

    principal: Principal
    key: Key | None = None
    # An admin who acts as this agent from the dashboard, where there is no key.
    stand_in: Principal | None = None

    @property
    def team(self) -> Team:
        return self.principal.team

    @property
    def acting_admin(self) -> Principal | None:
        """Whoever is acting as this agent: the owner of the key where that is somebody else, or the stand-in."""
        return self.key.principal if self.key and self.key.principal_id != self.principal.pk else self.stand_in

    @property
    def is_admin(self) -> bool:
        return self.principal.role == Role.ADMIN

    @property
    def is_read_only(self) -> bool:
        return self.principal.role == Role.VIEWER or bool(self.key and self.key.read_only)

    @property
    def pins(self) -> list[str]:
        pins = self.key.pinned_scopes if self.key else []
        return [] if scope_names.EVERYTHING in pins else pins

    def scopes(self, level: Level = Level.READ) -> QuerySet[Scope]:
        """Every scope that the actor holds at this level or above."""
        scopes = Scope.objects.filter(team=self.principal.team_id)
        if level > Level.READ and self.is_read_only:
            return scopes.none()
        if self.pins:
            scopes = scopes.filter(_matching(self.pins))
        if self.is_admin:
            return scopes
        held = (
            Q(owner=self.principal.pk)
            | Q(pk__in=self._granted(level, sub_scopes=False))
            | Q(parent__in=self._granted(level, sub_scopes=True))
        )
        return scopes.filter(held | Q(kind=Scope.Kind.SHARED) if level <= Level.WRITE else held)

    def scopes_sql(self, level: Level = Level.READ) -> str:
        """`scopes`, as SQL for their ids. It names no grant, so it stays true, and is kept to spare compiling it."""
        if level > Level.READ and self.is_read_only:
            return "SELECT 0 WHERE false"
        rights = (self.principal.team_id, self.principal.pk, self.is_admin, tuple(self.pins), level)
        if (sql := _compiled.get(rights)) is None:
            if len(_compiled) >= MOST_COMPILED:
                _compiled.clear()
            sql = _compiled[rights] = subquery(self.scopes(level).values("pk"))
        return sql

    def holds_sql(self, scope_id: str, level: Level = Level.READ) -> str:
        """Whether it holds the scope with this id, as a check on each row."""
        # OFFSET 0 keeps the planner from first listing all that are held.
        return f"EXISTS (SELECT FROM ({self.scopes_sql(level)}) held (id) WHERE held.id = {scope_id} OFFSET 0)"

    def held_among(self, scope_ids: Iterable[int], level: Level = Level.READ) -> set[int]:
        sql = f"SELECT asked.id FROM unnest(%s::int[]) asked (id) WHERE {self.holds_sql('asked.id', level)}"
        return {scope_id for (scope_id,) in look_up(sql, [list(scope_ids)])}

    def may(self, level: Level, scope_id: int) -> bool:
        return bool(self.held_among([scope_id], level))

    def require(self, level: Level, scope: Scope) -> None:
        """For a scope that the actor is known to see."""
        if not self.may(level, scope.pk):
            raise self._forbidden(level, scope.name)

    def require_writer(self) -> None:
        if self.is_read_only:
            raise self._forbidden(Level.WRITE, "")

    def require_admin(self) -> None:
        if not self.is_admin:
            raise Forbidden("This is for the team's admins. One of them can change your role.")

    def scopes_to_read(self, names: Sequence[str] | None = None, *, field: str = "scopes") -> list[int]:
        """The ids behind the names of a read. With none named: all that it holds, but never sub-scopes."""
        if not names:
            if pin := self._sole_pin():
                return self.scopes_to_read([pin])
            ids = [scope.pk for scope in self._held(Level.READ, "t.parent_id IS NULL")]
            if self.principal.scope_required or not ids:
                raise self._scope_required(field)
            return ids
        wanted = {scope_names.expand(name, self.principal.handle, field=field, nested=True) for name in names}
        if any(map(scope_names.is_pattern, wanted)):
            scopes = subquery(self.scopes().filter(_matching(wanted)).values_list("pk", "name"))
            [(listed, matched)] = fetch(_MATCHED.format(scopes=scopes), [list(wanted)])
            ids = ScopeIds(json.loads(listed)) if listed else []
        else:
            found = self._held(Level.READ, "t.name = ANY(%s)", list(wanted))
            ids, matched = [scope.pk for scope in found], [scope.name for scope in found]
        if missing := wanted - {*matched, scope_names.EVERYTHING}:
            # A sub-scope reads as empty until its first write.
            parents = self._parents(Level.READ).filter(name__in={scope_names.parent_of(name) for name in missing})
            held = set(parents.values_list("name", flat=True))
            for name in sorted(missing):
                if scope_names.parent_of(name) not in held or not (
                    self._pins_reach(name) or self._is_below_a_pin(name)
                ):
                    raise _no_scope(name)
        return ids

    def scope_to_write(self, name: str | None = None, level: Level = Level.WRITE) -> Scope:
        """The one scope of a write, by default the actor's own. A new sub-scope is unsaved until `open_scopes`."""
        self.require_writer()
        name = self.one_scope_name(name)
        if held := self._held(level, "t.name = %s", name):
            return held[0]
        if parent := self._parent_for(name, level):
            return self._new_sub_scope(name, parent)
        if self.scopes().filter(name=name).exists() or self._parent_for(name, Level.READ):
            raise self._forbidden(level, name)
        raise _no_scope(name)

    def writable_among(self, names: Collection[str]) -> dict[str, Scope]:
        """As `scope_to_write` for many full names at once. Those that it would refuse are left out."""
        if self.is_read_only:
            return {}
        found = {scope.name: scope for scope in self._held(Level.WRITE, "t.name = ANY(%s)", list(names))}
        new = {name: scope_names.parent_of(name) for name in names if name not in found and self._pins_reach(name)}
        parents = {parent.name: parent for parent in self._parents(Level.WRITE).filter(name__in=set(new.values()))}
        return found | {name: self._new_sub_scope(name, parents[of]) for name, of in new.items() if of in parents}

    def scope_above(self, pattern: str, level: Level) -> Scope:
        """The parent in `agent:bud/*`, for an actor who holds all of its sub-scopes at this level."""
        if (level == Level.READ or not self.is_read_only) and (parent := self._parent_for(pattern, level)):
            return parent
        raise self._forbidden(level, pattern) if self._parent_for(pattern, Level.READ) else _no_scope(pattern)

    def parents_to_read(self) -> QuerySet[Scope]:
        """The scopes whose sub-scopes, present and future, the actor may all read."""
        parents = self._parents(Level.READ)
        whole = [scope_names.parent_of(pin) for pin in self.pins if scope_names.is_pattern(pin)]
        return parents.filter(name__in=whole) if self.pins else parents

    def parents_to_manage(self) -> QuerySet[Scope]:
        parents = self.parents_to_read()
        return parents.none() if self.is_read_only else parents & self._parents(Level.MANAGE)

    def one_scope_name(self, name: str | None) -> str:
        """The full name for a request that works on exactly one scope."""
        own = self.principal.handle
        if not name:
            if pin := self._sole_pin():
                return pin
            if self.principal.scope_required or (self.pins and own not in self.pins):
                raise self._scope_required("scope")
            return own
        name = scope_names.expand(name, own)
        if scope_names.is_pattern(name):
            raise Invalid.field("scope", "Name exactly one scope, without *.")
        return name

    def _held(self, level: Level, condition: str, *params: object) -> list[Scope]:
        is_held = self.holds_sql("t.id", level)
        return _SCOPES.where(f"t.team_id = %s AND {condition} AND {is_held}", [self.principal.team_id, *params])

    def _new_sub_scope(self, name: str, parent: Scope) -> Scope:
        return Scope(team=self.team, name=name, kind=Scope.Kind.SUB, parent=parent, owner_id=parent.owner_id)

    def _granted(self, level: Level, *, sub_scopes: bool) -> QuerySet[Grant, int]:
        grants = Grant.objects.filter(principal=self.principal.pk, level__gte=level, sub_scopes=sub_scopes)
        return grants.values_list("scope", flat=True)

    def _parent_for(self, name: str, level: Level) -> Scope | None:
        """The parent of a sub-scope that the actor would hold, whether or not it exists yet."""
        parent = scope_names.parent_of(name)
        return self._parents(level).filter(name=parent).first() if parent and self._pins_reach(name) else None

    def _parents(self, level: Level) -> QuerySet[Scope]:
        """The scopes whose sub-scopes the agent or member holds, pins aside."""
        parents = Scope.objects.filter(team=self.principal.team_id, kind=Scope.Kind.OWN)
        if self.is_admin:
            return parents
        return parents.filter(Q(owner=self.principal.pk) | Q(pk__in=self._granted(level, sub_scopes=True)))

    def _pins_reach(self, sub_scope: str) -> bool:
        return not self.pins or sub_scope in self.pins or f"{scope_names.parent_of(sub_scope)}/*" in self.pins

    def _is_below_a_pin(self, pattern: str) -> bool:
        """Such a pattern reads as empty."""
        return pattern.count("/") > 1 and pattern.removesuffix("/*") in self.pins

    def _sole_pin(self) -> str | None:
        return self.pins[0] if len(self.pins) == 1 and not scope_names.is_pattern(self.pins[0]) else None

    def _scope_required(self, field: str) -> Invalid:
        why = f"This key is pinned to {', '.join(self.pins)}" if self.pins else f"{self.principal} must name a scope"
        return Invalid.field(field, f"{why}. Say which, such as ./customer-42.", code="scope_required")

    def _forbidden(self, level: Level, name: str) -> Forbidden:
        if self.is_read_only:
            return Forbidden("Viewers cannot make changes." if self.key is None else "This key can only read.")
        return Forbidden(f"This needs the {level.label} right on '{name}'. An admin can grant it.")


class ScopedQuerySet(QuerySet[Record]):
    """For every model with a `team` and a `scope`."""

    def visible_to(self, actor: Actor) -> Self:
        return self.filter(team=actor.principal.team_id, scope__in=actor.scopes())

    def read_by(self, actor: Actor, scopes: Sequence[str] | None = None, *, field: str = "scopes") -> Self:
        """The records of the named scopes, or of those that a read takes by default."""
        return self.filter(team=actor.principal.team_id, scope__in=actor.scopes_to_read(scopes, field=field))


def open_scopes(scopes: Iterable[Scope]) -> None:
    """Begin a write: save the new sub-scopes, and lock them all until the transaction ends. Open pages hear of it then.

    Writers of one scope thus take turns, which is what makes a check for duplicates hold under parallel writes.
    Going by name keeps two batches from each waiting for the other.
    """
    in_order = sorted(scopes, key=lambda scope: scope.name)
    for are_new, neighbours in groupby(in_order, key=lambda scope: scope.pk is None):
        (_open_new if are_new else _open_saved)(list(neighbours))


def _open_new(scopes: list[Scope]) -> None:
    """One that somebody else has just made is locked instead, in its turn."""
    named = {scope.name: scope for scope in scopes}
    for scope in scopes:
        scope.last_write_at = timezone.now()
    Scope.objects.bulk_create(
        named.values(), update_conflicts=True, unique_fields=["team", "name"], update_fields=["last_write_at"]
    )
    for scope in scopes:
        scope.pk = named[scope.name].pk
    live.publish(*map(events.of_scope, named.values()))


def _open_saved(scopes: list[Scope]) -> None:
    for scope in scopes:
        sql = "UPDATE accounts_scope SET last_write_at = (SELECT %s FROM pg_notify(%s, %s)) WHERE id = %s"
        if not execute(sql, [timezone.now(), live.CHANNEL, events.of_scope(scope).payload, scope.pk]):
            raise _no_scope(scope.name)


def lock_scope(scope: Scope) -> bool:
    """Take the writers' turn without it counting as a write, as sleep does. Whether the scope still exists."""
    return bool(Scope.objects.filter(pk=scope.pk).select_for_update(no_key=True).values_list("pk"))


def _matching(names: Iterable[str]) -> Q:
    names = list(names)
    if scope_names.EVERYTHING in names:
        return Q()
    matching, patterns = Q(name__in=names), list(filter(scope_names.is_pattern, names))
    if parents := [scope_names.parent_of(pattern) for pattern in patterns if pattern.count("/") == 1]:
        matching |= Q(parent__name__in=parents)
    for nested in (pattern for pattern in patterns if pattern.count("/") > 1):
        matching |= Q(name__startswith=nested[:-1])
    return matching


class NoScope(NotFound):
    """Its own class, so that an entry point can add its own advice."""


def _no_scope(name: str) -> NoScope:
    shown = shorten(name, 100)
    return NoScope(f"There is no scope '{shown}' that you may see. Check its name.", scope=shown)
