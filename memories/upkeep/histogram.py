"""The histogram: counting memories by type, priority, age and state."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Case, Count, QuerySet, Value, When

from memories.models import LIVE_STATES, Memory

AGES_DAYS = {"under_1d": 1, "1d_to_7d": 7, "7d_to_30d": 30, "30d_to_90d": 90, "90d_to_365d": 365}
OLDEST = "over_365d"


def histogram(memories: QuerySet[Memory], now: datetime, states: Sequence[str] = LIVE_STATES) -> dict[str, Any]:
    """`by_state` counts them all; the total and the rest count those in `states`, by default the recallable."""
    ages = [When(occurred_at__gt=now - timedelta(days=days), then=Value(name)) for name, days in AGES_DAYS.items()]
    by_type = dict.fromkeys(Memory.Type.values, 0)
    by_priority = dict.fromkeys(["-1", "0", "1", "2"], 0)
    by_age = dict.fromkeys([*AGES_DAYS, OLDEST], 0)
    by_state = dict.fromkeys(Memory.State.values, 0)
    groups = memories.annotate(age=Case(*ages, default=Value(OLDEST))).values("type", "priority", "age", "state")
    for group in groups.annotate(count=Count("pk")).order_by():
        by_state[group["state"]] += group["count"]
        if group["state"] in states:
            by_type[group["type"]] += group["count"]
            by_priority[str(group["priority"])] += group["count"]
            by_age[group["age"]] += group["count"]
    total = sum(by_type.values())
    return {"total": total, "by_type": by_type, "by_priority": by_priority, "by_age": by_age, "by_state": by_state}
