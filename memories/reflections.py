"""Reflections: recording each once, and reading and settling those that still count."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any

from django.db import transaction
from django.db.models import DateTimeField, Exists, F, OuterRef, Prefetch, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from accounts import audit, events
from accounts.access import Actor, lock_scope
from accounts.models import Level, Scope
from core.database import Loader, subquery
from core.errors import NotFound
from core.ids import find_by_id, parse_id
from core.text import clean, digest, shorten
from memories.models import LIVE_STATES, Lead, Memory, Reflection, ReflectionSource, Slot
from webhooks.models import Event
from webhooks.outbox import announce

State = Reflection.State
MOST_USEFUL_FIRST = ("-usefulness", "-id")
KEPT = timedelta(days=90)

_conditions: list[Callable[[Any], Q]] = []
_WITH_SCOPES = Loader(Reflection, "scope")


@dataclass(frozen=True)
class ReflectionDraft:
    """A reflection to be."""

    kind: str
    # What makes it this thought and no other of its kind, such as a fact's id and the year.
    key: str
    text: str
    # From 0 to 1.
    usefulness: float
    # Every memory whose words it holds, those behind a fact included.
    memories: Sequence[Memory] = ()
    gist: frozenset[str] = frozenset()
    day: date | None = None
    expires_at: datetime | None = None
    slot: Slot | None = None
    fact_uid: uuid.UUID | None = None
    conflict_uid: uuid.UUID | None = None

    @property
    def digest(self) -> str:
        return digest(self.kind, self.key)[:32]

    @property
    def owner_id(self) -> int | None:
        return self.slot.owner_id if self.slot else None


def add_condition(condition: Callable[[Any], Q]) -> None:
    """Lets a package above this one say whether a reason holds at a time. Call it from an app's `ready`."""
    if condition not in _conditions:
        _conditions.append(condition)


@transaction.atomic
def record(scope: Scope, thought: ReflectionDraft) -> Reflection | None:
    """None if it has been had before. Read its sources under the scope's lock, or one might be erased meanwhile."""
    if not lock_scope(scope):
        return None
    copied = ("kind", "text", "usefulness", "day", "expires_at", "slot", "owner_id", "fact_uid", "conflict_uid")
    fields = {name: getattr(thought, name) for name in copied}
    fields |= {"team_id": scope.team_id, "gist": sorted(thought.gist)}
    reflection, is_new = Reflection.objects.get_or_create(scope=scope, key=thought.digest, defaults=fields)
    if not is_new:
        return None
    ReflectionSource.objects.bulk_create(
        ReflectionSource(team_id=scope.team_id, reflection=reflection, memory=memory, revision=memory.revision)
        for memory in dict.fromkeys(thought.memories)
    )
    events.scope_changed(scope)
    announce(Event.REFLECTION, scope.team_id, scope.pk, reflection.uid, only_for=thought.owner_id, kind=thought.kind)
    return reflection


def waiting(actor: Actor, scope_ids: Sequence[int]) -> QuerySet[Reflection]:
    """The most useful first. It trusts that the actor may read these scopes."""
    return _for_display(_meant_for(actor).filter(_is_waiting(timezone.now()), scope__in=scope_ids))


def most_useful(actor: Actor, scope_ids: Sequence[int], most: int) -> list[Reflection]:
    """The first of `waiting`, without their sources. Every context asks, and that query takes long to build."""
    return _WITH_SCOPES.where(
        f"""
        t.team_id = %(team)s AND t.state = 'waiting' AND t.scope_id = ANY(%(scopes)s::int[])
        AND coalesce(t.owner_id = %(owner)s, true)
        AND EXISTS (SELECT FROM ({_waiting_sql()}) w (id) WHERE w.id = t.id OFFSET 0)
        ORDER BY t.usefulness DESC, t.id DESC LIMIT %(most)s
        """,
        {
            "team": actor.team.pk,
            "owner": actor.principal.pk,
            "scopes": list(scope_ids),
            "now": timezone.now(),
            "most": most,
        },
    )


@cache
def _waiting_sql() -> str:
    now = RawSQL(":now::timestamptz", [], DateTimeField())
    return subquery(Reflection.objects.filter(_is_waiting(now)).values("pk")).replace(":now", "%(now)s")


def _is_waiting(now: Any) -> Q:
    return Q(_is_backed(now), _reason_holds(now), state=State.WAITING)


def listed(actor: Actor, scopes: Sequence[str] | None = None, state: str = State.WAITING) -> QuerySet[Reflection]:
    scope_ids = actor.scopes_to_read(scopes, field="scope")
    if state == State.WAITING:
        return waiting(actor, scope_ids)
    return _for_display(_meant_for(actor).filter(_is_backed(timezone.now()), scope__in=scope_ids, state=state))


def find(actor: Actor, id: str) -> Reflection:
    """One that `listed` would give in some state."""
    now = timezone.now()
    shown = Q(_reason_holds(now), state=State.WAITING) | Q(state__in=[State.ACKNOWLEDGED, State.DISMISSED])
    found = _meant_for(actor).filter(shown, _is_backed(now), scope__in=actor.scopes())
    return find_by_id(_for_display(found), id, _no_reflection(id))


def acknowledge(actor: Actor, ids: Sequence[str]) -> int:
    """They have been acted on. All or nothing. Returns how many were still waiting."""
    return _settle(actor, ids, [State.WAITING], State.ACKNOWLEDGED, "reflection.acknowledge")


def dismiss(actor: Actor, ids: Sequence[str]) -> int:
    return _settle(actor, ids, [State.WAITING, State.ACKNOWLEDGED], State.DISMISSED, "reflection.dismiss")


def retire(reflections: QuerySet[Reflection]) -> None:
    reflections.update(state=State.RETIRED, text="")


def trim(scope: Scope) -> None:
    """One that lost its grounds while waiting is deleted, so that it can be had afresh from what is left."""
    now = timezone.now()
    shown = Reflection.objects.filter(team=scope.team_id, scope=scope).exclude(state=State.RETIRED)
    retire(shown.filter(Q(created_at__lte=now - KEPT) | Q(state=State.WAITING, expires_at__lte=now)))
    standing = shown.filter(_is_waiting(now))
    shown.filter(state=State.WAITING).exclude(pk__in=standing.values("pk")).delete()


def forget_traces(scope: Scope, memories: Iterable[Memory]) -> None:
    """For erasing. Call it before the memories are deleted, while the citations still lead to their reflections."""
    ids = [memory.pk for memory in memories]
    # Throughout the team, since a memory may have been cited in one scope and then moved to this one.
    Reflection.objects.filter(team=scope.team_id, sources__memory__in=ids).delete()
    Lead.objects.filter(memory__in=ids).delete()


def _meant_for(actor: Actor) -> QuerySet[Reflection]:
    return Reflection.objects.filter(Q(owner=None) | Q(owner=actor.principal), team=actor.team)


def _is_backed(now: Any) -> Q:
    stale = ReflectionSource.objects.filter(reflection=OuterRef("pk")).exclude(
        memory__state__in=LIVE_STATES, memory__revision=F("revision"), memory__scope=F("reflection__scope")
    )
    return Q(~Exists(stale), created_at__gt=now - KEPT)


def _reason_holds(now: Any) -> Q:
    unexpired = Q(expires_at=None) | Q(expires_at__gt=now)
    untouched = Slot.objects.filter(unexpired, pk=OuterRef("slot"), added_at__lte=OuterRef("created_at"))
    return Q(unexpired, Q(slot=None) | Exists(untouched), *(condition(now) for condition in _conditions))


def _for_display(reflections: QuerySet[Reflection]) -> QuerySet[Reflection]:
    sources = ReflectionSource.objects.annotate(memory_uid=F("memory__uid")).order_by("pk")
    cited = reflections.select_related("scope", "slot").prefetch_related(Prefetch("sources", sources))
    return cited.order_by(*MOST_USEFUL_FIRST)


@transaction.atomic
def _settle(actor: Actor, ids: Sequence[str], before: Sequence[str], state: str, action: str) -> int:
    uids = [parse_id(id) for id in ids]
    visible = _meant_for(actor).filter(scope__in=actor.scopes(), uid__in=list(filter(None, uids)))
    found = {reflection.uid: reflection for reflection in visible.select_related("scope")}
    if missing := [id for id, uid in zip(ids, uids, strict=True) if uid not in found]:
        raise _no_reflection(missing[0])
    for scope in sorted({reflection.scope for reflection in found.values()}, key=lambda scope: scope.name):
        actor.require(Level.WRITE, scope)
        lock_scope(scope)
    count = Reflection.objects.filter(uid__in=found, state__in=before).update(state=state, settled_at=timezone.now())
    if count:
        events.scopes_changed(reflection.scope_id for reflection in found.values())
        audit.record(actor, action, reflections=[str(uid) for uid in found], count=count)
    return count


def _no_reflection(id: str) -> NotFound:
    return NotFound(f"You have no reflection '{shorten(clean(id), 40)}'. Give its full id. Its source may be gone.")
