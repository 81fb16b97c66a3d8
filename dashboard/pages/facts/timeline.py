"""The timeline chart: an entity's values, laid out as bars along one axis. Places are percentages of its width."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from dashboard.pages.facts.rows import Row

SHORTEST_SPAN = timedelta(hours=1)
# The share of the width left at either end, into which a bar with no known start or no end runs on.
BEFORE, AFTER = 3.0, 14.0
NARROWEST_BAR = 0.6
TICKS = 3


@dataclass(frozen=True)
class Bar:
    row: Row
    left: float
    width: float


@dataclass(frozen=True)
class Lane:
    """One key, or one relation."""

    label: str
    bars: list[Bar]


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    ticks: list[tuple[float, datetime]]
    tick_layout: str
    # The place of the moment shown.
    marker: float


def lay_out(rows: Sequence[Row], shown: datetime, entity_id: int) -> Timeline:
    moments = [shown, *(moment for row in rows for moment in (row.start, row.fact.valid_to) if moment)]
    last = max(moments)
    span = max(last - min(moments), SHORTEST_SPAN)

    def place(moment: datetime) -> float:
        return round(100 - AFTER - (last - moment) / span * (100 - BEFORE - AFTER), 2)

    lanes: dict[int, Lane] = {}
    for row in rows:
        slot = row.fact.slot
        left = place(row.start) if row.start else 0
        right = place(row.fact.valid_to) if row.fact.valid_to else 100
        label = slot.key if slot.entity_id == entity_id else f"{slot.entity.name} {slot.key}"
        bar = Bar(row, left, round(max(right - left, NARROWEST_BAR), 2))
        lanes.setdefault(slot.pk, Lane(label, [])).bars.append(bar)
    ticks = [last - span * (step / TICKS) for step in range(TICKS, -1, -1)]
    layout = "j M, H:i" if span < timedelta(days=TICKS) else "j M" if span < timedelta(days=300) else "M Y"
    return Timeline(list(lanes.values()), [(place(tick), tick) for tick in ticks], layout, place(shown))
