"""A memory's activation as a chart: what it has been, and what it will be if nothing uses it again."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from brainkeep.dashboard.charts import Series, time_chart
from memories.activation import KEPT_USES, History
from memories.archive import fading, history_of
from memories.models import Memory

SAMPLES = 80
# Activation leaps at a use and has lost most of the leap within hours. The curve is read this long after each.
AFTER_USE = [timedelta(hours=hours) for hours in (1, 3, 8, 24, 48)]
# A day of archiving further off than this many times the memory's age would squeeze its past into a corner.
FURTHEST = 6
SHORTEST_AGE = timedelta(days=20)


@dataclass(frozen=True)
class Curve:
    chart: dict[str, Any]
    activation: float
    # None for a memory that is kept for ever.
    threshold: float | None
    fades_at: datetime | None
    stops_short: bool


def curve(memory: Memory, now: datetime, *, to_the_end: bool = False) -> Curve:
    rule, history = fading(), history_of(memory)
    lifetime = rule.lifetime_days(memory.importance, memory.priority)
    threshold = -rule.decay * math.log(lifetime) if math.isfinite(lifetime) else None
    fades_at = rule.fades_at(history, memory.importance, memory.priority) if memory.is_live else None
    uses = [memory.occurred_at, *history.recent]
    start, present = min(uses), max(now, *(use + AFTER_USE[0] for use in uses))
    age = max(present - start, SHORTEST_AGE)
    stops_short = bool(fades_at and not to_the_end and fades_at - present > FURTHEST * age)
    ahead = min(age, timedelta(days=90))
    end = fades_at if fades_at and fades_at > present and not stops_short else present + ahead
    marks = {use + AFTER_USE[0] for use in uses}
    near_uses = {use + delay for use in uses for delay in (-timedelta(minutes=1), *AFTER_USE)}
    evenly = {start + (end - start) * (step / SAMPLES) for step in range(1, SAMPLES)}
    between_uses = {each for each in near_uses | evenly if not any(use <= each < use + AFTER_USE[0] for use in uses)}
    crossing = {fades_at} if fades_at and not stops_short else set()
    moments = sorted(each for each in {*between_uses, *marks, *crossing, present, end} if start < each <= end)
    values = {each: round(rule.activation(_as_of(history, each), each), 3) for each in moments}

    def at(chosen: set[datetime]) -> list[float | None]:
        return [values[each] if each in chosen else None for each in moments]

    series = [
        Series("Activation", at({each for each in moments if each <= present}), "area"),
        Series("If unused", at({each for each in moments if each >= present}), "dashed", "quiet"),
        Series("Uses", at(marks), "points", "teal"),
    ]
    if threshold is not None:
        series.append(Series("Archive threshold", [round(threshold, 3)] * len(moments), "dashed", "warn"))
    if crossing:
        series.append(Series("Archived", at(crossing), "points", "bad"))
    return Curve(time_chart(moments, series), rule.activation(history, now), threshold, fades_at, stops_short)


def _as_of(history: History, moment: datetime) -> History:
    """The history as it stood then. Uses whose times were not kept count as evenly spread, as in activation itself."""
    kept = [use for use in history.recent if use <= moment]
    unkept = history.count - len(history.recent)
    if kept or not unkept or not history.recent or moment <= history.occurred_at:
        return History(history.occurred_at, len(kept) + (unkept if kept else 0), kept)
    gap = (min(history.recent) - history.occurred_at) / (unkept + 1)
    count = min(int((moment - history.occurred_at) / gap), unkept) if gap else unkept
    # Their mean age stands for them, since single times would draw leaps that nobody recorded.
    latest = [moment - gap * (index + 0.5) for index in range(min(count, KEPT_USES))]
    return History(history.occurred_at, count, latest)
