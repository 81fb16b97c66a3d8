"""The archive: memories move into it when their activation has fallen too low, and out again when it has not.

`Usage.check_at` is a time before which a memory cannot have faded. A use only ever postpones fading, so it leaves that
time alone. The refresh works out the activation of the rows that are due, which makes its outcome the same however
often it runs.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts import events
from core.database import execute, fetch
from memories.activation import LIFETIME_BY_IMPORTANCE, LIFETIME_BY_PRIORITY, YOUNGEST_DAYS, Fading, History
from memories.models import FadingRule, Memory, Usage

# Few enough that a recall or an edit never waits long for one of the rows.
SLICE_ROWS = 2_000

# `Fading.activation` in SQL. `margin` is how far it lies above the threshold, over d; null for priority 2.
_JUDGED = """
    aged AS (
        SELECT due.*, uses.*, count + 1 - kept AS rest,
            greatest(extract(epoch FROM %(now)s - occurred_at)::float / 86400, %(floor)s) AS first
        FROM due, LATERAL (
            SELECT count(*) AS kept, coalesce(sum(age ^ (-d)), 0) AS kept_sum, max(age) AS oldest, min(age) AS youngest
            FROM unnest(recent) t, greatest(extract(epoch FROM %(now)s - t)::float / 86400, %(floor)s) age
        ) uses
    ), judged AS (
        SELECT id, scope_id, state, least(first, youngest) AS youngest, ln(kept_sum + CASE
            WHEN rest <= 1 OR kept = 0 THEN greatest(rest, 1) * first ^ (-d)
            WHEN first - oldest > first * 1e-9
                THEN rest * (first ^ (1 - d) - oldest ^ (1 - d)) / ((1 - d) * (first - oldest))
            ELSE rest * oldest ^ (-d)
        END) / d + ln((%(days)s::float[])[importance] * (%(factors)s::float[])[priority + 2]) AS margin
        FROM aged
    ), verdict AS (
        SELECT *, CASE WHEN state NOT IN ('active', 'archived') THEN state
            WHEN margin < 0 THEN 'archived' ELSE 'active' END AS new_state
        FROM judged
    )
"""
_DUE = """
    SELECT m.id, m.scope_id, m.state, m.occurred_at, m.importance, m.priority, u.count, u.recent, %(d)s::float AS d
    FROM memories_usage u JOIN memories_memory m ON m.id = u.memory_id
    WHERE u.check_at <= %(now)s AND {which}
"""
_APPLY = """
    , moved AS (
        UPDATE memories_memory m SET state = new_state FROM verdict v WHERE m.id = v.id AND m.state <> new_state
    ), postponed AS (
        -- No use fades faster than the youngest, which gives the earliest time at which the margin can be gone.
        UPDATE memories_usage SET check_at = CASE WHEN new_state = 'active' AND margin IS NOT NULL THEN
            %(now)s + interval '1 millisecond' + least(youngest * (exp(least(margin, 20)) - 1), 3650) * interval '24h'
        END
        FROM verdict WHERE memory_id = id
    )
"""
_COUNT = """
    SELECT CASE WHEN state = new_state THEN 'unchanged' WHEN state = 'active' THEN 'archived' ELSE 'restored' END,
        count(*), array_agg(DISTINCT scope_id) FILTER (WHERE state <> new_state)
    FROM verdict GROUP BY 1
"""


def fading() -> Fading:
    return Fading(settings.DECAY, settings.RETENTION_DAYS)


def history_of(memory: Memory) -> History:
    return History(memory.occurred_at, memory.usage.count, memory.usage.recent)


def archives_at(memory: Memory, now: datetime) -> datetime | None:
    """When it is due unless it is used again: `now` if it has faded already. None: never, or it is not active."""
    if memory.state != Memory.State.ACTIVE:
        return None
    fades_at = fading().fades_at(history_of(memory), memory.importance, memory.priority)
    return fades_at and max(fades_at, now)


def first_check_at(memory: Memory) -> datetime | None:
    """For a new memory. One that outlasts the horizon is not looked at again until it or the settings change."""
    return fading().fades_at(History(memory.occurred_at), memory.importance, memory.priority)


def refresh_slice(scope_id: int | None = None) -> Counter[str]:
    """Settle some of the memories that are due. Counts them as archived, restored or unchanged; empty when done."""
    settled = _settle("(%(scope)s::int IS NULL OR m.scope_id = %(scope)s)", {"scope": scope_id})
    events.scopes_changed(pk for *_, scope_ids in settled for pk in scope_ids or ())
    return _counted(settled)


def preview(scope_id: int) -> Counter[str]:
    """What refreshing the whole scope would do."""
    sql = f"WITH due AS ({_DUE.format(which='m.scope_id = %(scope)s')}), {_JUDGED} {_COUNT}"
    return _counted(fetch(sql, _params() | {"scope": scope_id}))


@transaction.atomic(savepoint=False)
def reconsider(memory_ids: Sequence[int]) -> None:
    """After a change to importance, priority, time or state. The archive gives back at once what no longer belongs."""
    _make_due(memory_ids)
    for start in range(0, len(memory_ids), SLICE_ROWS):
        ids = list(memory_ids[start : start + SLICE_ROWS])
        _settle(
            "m.id = ANY(%(ids)s::bigint[]) AND u.memory_id = ANY(%(ids)s::bigint[]) AND m.state = 'archived'",
            {"ids": ids},
        )


@transaction.atomic
def follow_settings() -> bool:
    """After a change of decay or retention, make another slice of all memories due. Whether there was one."""
    wanted = vars(fading())
    rule, _ = FadingRule.objects.select_for_update().get_or_create(pk=1, defaults=wanted)
    if Fading(rule.decay, rule.retention_days) != fading():
        rule = FadingRule(pk=1, applied_up_to=0, **wanted)
    if rule.applied_up_to is None:
        return False
    later = Usage.objects.filter(pk__gt=rule.applied_up_to).order_by("pk")
    ids = list(later.values_list("pk", flat=True)[:SLICE_ROWS])
    _make_due(ids)
    rule.applied_up_to = ids[-1] if ids else None
    rule.save()
    return True


def _make_due(memory_ids: Sequence[int]) -> None:
    in_order = "SELECT memory_id FROM memories_usage WHERE memory_id = ANY(%s::bigint[]) ORDER BY 1 FOR NO KEY UPDATE"
    execute(
        f"UPDATE memories_usage SET check_at = %s WHERE memory_id IN ({in_order})", [timezone.now(), list(memory_ids)]
    )


def _settle(which: str, params: dict[str, object]) -> list[tuple[Any, ...]]:
    # A row that somebody is writing stays due, and is settled the next time.
    due = f"{_DUE.format(which=which)} LIMIT {SLICE_ROWS} FOR NO KEY UPDATE OF u, m SKIP LOCKED"
    return fetch(f"WITH due AS ({due}), {_JUDGED} {_APPLY} {_COUNT}", _params() | params)


def _counted(rows: list[tuple[Any, ...]]) -> Counter[str]:
    return Counter({outcome: count for outcome, count, _ in rows})


def _params() -> dict[str, object]:
    rule = fading()
    return {
        "now": timezone.now(),
        "d": rule.decay,
        "floor": YOUNGEST_DAYS,
        "days": [rule.retention_days * factor for factor in LIFETIME_BY_IMPORTANCE],
        "factors": list(LIFETIME_BY_PRIORITY.values()),
    }
