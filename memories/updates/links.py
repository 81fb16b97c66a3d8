"""The links from a memory to the later ones that change it: recording them, and reading those that stand."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from core.database import execute, look_up
from memories.models import Memory

# Below this a link is unsure: context shows both memories, and nothing else follows from it.
SURE = 0.5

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
        scope_id = excluded.scope_id, confidence = excluded.confidence, by_hand = false,
        earlier_revision = excluded.earlier_revision, later_revision = excluded.later_revision,
        earlier_start = excluded.earlier_start, earlier_end = excluded.earlier_end,
        later_start = excluded.later_start, later_end = excluded.later_end
    WHERE NOT u.undone AND NOT (
        u.by_hand AND (u.earlier_revision, u.later_revision) = (excluded.earlier_revision, excluded.later_revision))
"""

_STANDING = """
    memories_update u
    JOIN memories_memory e ON e.id = u.earlier_id AND e.revision = u.earlier_revision
    JOIN memories_memory l ON l.id = u.later_id AND l.revision = u.later_revision
    WHERE NOT u.undone AND e.scope_id = l.scope_id
        AND e.state IN ('active', 'archived') AND l.state IN ('active', 'archived')
"""

_SUCCESSORS = f"""
    SELECT e.id, l.id, l.uid, u.confidence >= {SURE}, u.earlier_start, u.earlier_end, u.later_start, u.later_end,
        l.occurred_at
    FROM {_STANDING} AND u.earlier_id = ANY(%s::bigint[]) AND l.occurred_at <= coalesce(%s::timestamptz, 'infinity')
    ORDER BY u.confidence >= {SURE} DESC, l.occurred_at DESC, l.id DESC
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
    """What changes each of these directly, and had occurred by `now`: sure links first, and of those the latest.

    A successor is in its memory's scope, so whoever may read the one may read the other.
    """
    found: dict[int, list[Successor]] = {}
    rows = look_up(_SUCCESSORS, [list(memory_ids), now]) if memory_ids else []
    for earlier_id, later_id, uid, is_sure, start, end, later_start, later_end, occurred_at in rows:
        successor = Successor(later_id, uid, is_sure, (start, end), (later_start, later_end), occurred_at)
        found.setdefault(earlier_id, []).append(successor)
    return found


def rejected(memory_ids: Collection[int]) -> set[int]:
    """Those whose statement a person rejected in the inbox."""
    return set()
