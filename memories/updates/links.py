"""The links from a memory to the later ones that change it: recording them, and reading those that stand."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from core.database import execute, look_up
from memories.models import Memory, Update
from memories.updates.verdicts import verdicts

# Below this a link is unsure: context shows both memories, and nothing else follows from it.
SURE = 0.5
# Bounds the walk along a value that changes every day.
MOST_CHAINED = 200

# A sentence's start and end in a memory's masked content.
Span = tuple[int, int]


@dataclass(frozen=True)
class Found:
    """The memories are as they were read: one that has been edited since is not linked."""

    earlier: Memory
    later: Memory
    confidence: float
    earlier_span: Span
    later_span: Span


@dataclass(frozen=True)
class Successor:
    id: int
    uid: UUID
    is_sure: bool
    earlier_span: Span
    later_span: Span
    occurred_at: datetime


@dataclass(frozen=True)
class Change:
    """A link that stands."""

    earlier_id: int
    later_id: int
    later_uid: UUID
    occurred_at: datetime
    confidence: float
    earlier_span: Span
    later_span: Span

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE

    @property
    def sureness(self) -> float:
        """Coarse, so that of links that are about as sure the latest counts."""
        return round(self.confidence, 1)


# The row locks keep either memory from being erased before the links are committed.
_RECORD = """
    INSERT INTO memories_update AS u (
        team_id, scope_id, earlier_id, later_id, earlier_revision, later_revision, confidence,
        earlier_start, earlier_end, later_start, later_end, by_hand, undone)
    SELECT e.team_id, e.scope_id, f.*, false, false
    FROM unnest(
        %s::bigint[], %s::bigint[], %s::int[], %s::int[], %s::float8[], %s::int[], %s::int[], %s::int[], %s::int[])
        AS f(earlier_id, later_id, earlier_revision, later_revision, confidence, a, b, c, d)
    JOIN memories_memory e ON e.id = f.earlier_id AND e.revision = f.earlier_revision
    JOIN memories_memory l ON l.id = f.later_id AND l.revision = f.later_revision
    WHERE e.scope_id = l.scope_id AND e.id <> l.id
    FOR KEY SHARE OF e, l
    ON CONFLICT (earlier_id, later_id) DO UPDATE SET
        scope_id = excluded.scope_id, confidence = excluded.confidence, by_hand = false, by_llm = false,
        earlier_revision = excluded.earlier_revision, later_revision = excluded.later_revision,
        earlier_start = excluded.earlier_start, earlier_end = excluded.earlier_end,
        later_start = excluded.later_start, later_end = excluded.later_end
    WHERE NOT u.undone AND NOT (
        (u.by_hand OR u.by_llm)
        AND (u.earlier_revision, u.later_revision) = (excluded.earlier_revision, excluded.later_revision))
"""

_STANDING = """
    SELECT e.id, l.id, l.uid, l.occurred_at, u.confidence,
        u.earlier_start, u.earlier_end, u.later_start, u.later_end
    FROM memories_update u,
        LATERAL (SELECT id, scope_id, state, revision FROM memories_memory WHERE id = earlier_id OFFSET 0) e,
        LATERAL (
            SELECT id, uid, scope_id, state, revision, occurred_at FROM memories_memory WHERE id = later_id OFFSET 0
        ) l
    WHERE NOT u.undone AND (e.revision, l.revision) = (u.earlier_revision, u.later_revision)
        AND e.scope_id = l.scope_id AND e.state IN ('active', 'archived') AND l.state IN ('active', 'archived')
        AND l.occurred_at <= coalesce(%(now)s::timestamptz, 'infinity')
"""
_FROM = "u.earlier_id = ANY(%(ids)s::bigint[])"
_TO = "u.later_id = ANY(%(ids)s::bigint[])"
_CHAINED = f"""
    u.confidence >= {SURE} AND u.earlier_id = ANY(ARRAY(
        WITH RECURSIVE reached (id) AS (
            SELECT unnest(%(ids)s::bigint[])
            UNION SELECT next.id FROM reached, LATERAL (
                SELECT later_id, undone, confidence FROM memories_update WHERE earlier_id = reached.id
                UNION ALL SELECT earlier_id, undone, confidence FROM memories_update
                WHERE later_id = reached.id AND %(backwards)s OFFSET 0
            ) next (id, undone, confidence) WHERE NOT undone AND confidence >= {SURE}
        ) SELECT id FROM reached LIMIT cardinality(%(ids)s::bigint[]) + {MOST_CHAINED}
    ))
"""


def record(found: Sequence[Found]) -> None:
    """Safe to repeat. A pair has one link, the surest given, and one that a person undid stays undone."""
    surest = {(one.earlier.pk, one.later.pk): one for one in sorted(found, key=lambda one: one.confidence)}
    rows = [
        (*pair, one.earlier.revision, one.later.revision, float(one.confidence), *one.earlier_span, *one.later_span)
        for pair, one in sorted(surest.items())
    ]
    if rows:
        execute(_RECORD, [list(column) for column in zip(*rows, strict=True)])


def successors(memory_ids: Collection[int], now: datetime | None = None) -> dict[int, list[Successor]]:
    """What changes each of these directly, and had occurred by `now`: the surest first, and of those the latest.

    A successor is in its memory's scope, so whoever may read the one may read the other.
    """
    found: dict[int, list[Successor]] = {}
    for each in _standing(_FROM, memory_ids, now):
        successor = Successor(
            each.later_id, each.later_uid, each.is_sure, each.earlier_span, each.later_span, each.occurred_at
        )
        found.setdefault(each.earlier_id, []).append(successor)
    return found


def updated_by(memory_ids: Collection[int], now: datetime | None = None) -> dict[int, UUID]:
    """For those that have surely been changed, the memory that does so most surely."""
    return {id: latest.uid for id, [latest, *_] in successors(memory_ids, now).items() if latest.is_sure}


def changes_of(memory_ids: Collection[int]) -> list[Change]:
    """The links from and to these memories."""
    return _standing(f"({_FROM} OR {_TO})", memory_ids)


def chains(memory_ids: Collection[int], now: datetime, *, backwards: bool) -> list[Change]:
    """The sure links from these memories, from their successors, and so on. With `backwards`, those to them too."""
    return _standing(_CHAINED, memory_ids, now, backwards=backwards)


def rejected(memory_ids: Collection[int]) -> set[int]:
    """Those with a statement that a person rejected in the inbox."""
    return {verdict.memory_id for verdict in verdicts(memory_ids) if verdict.is_rejected}


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def carry_over(memory: Memory) -> None:
    """It has just got a new revision that says the same, as by a move. A link holds while both are in one scope."""
    before = memory.revision - 1
    Update.objects.filter(earlier=memory, earlier_revision=before).update(earlier_revision=memory.revision)
    Update.objects.filter(later=memory, later_revision=before).update(later_revision=memory.revision)


def _standing(condition: str, ids: Collection[int], now: datetime | None = None, **params: bool) -> list[Change]:
    """The surest first, and of those the latest. A statement that a person rejected changes nothing."""
    rows = look_up(f"{_STANDING} AND {condition}", {"ids": list(ids), "now": now, **params}) if ids else []
    changes = [
        Change(earlier_id, later_id, uid, at, confidence, (start, end), (later_start, later_end))
        for earlier_id, later_id, uid, at, confidence, start, end, later_start, later_end in rows
    ]
    for verdict in verdicts({each.later_id for each in changes}):
        if verdict.is_rejected:
            changes = [
                each
                for each in changes
                if each.later_id != verdict.memory_id or not overlap(each.later_span, verdict.span)
            ]
    return sorted(
        changes, key=lambda each: (each.is_sure, each.sureness, each.occurred_at, each.later_id), reverse=True
    )
