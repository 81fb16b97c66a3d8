"""The histogram as bars, each of which leads to the memories that it counts."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from dashboard.page_request import PageRequest
from memories.emotion.trends import DayRange, emotions_over
from memories.filters import Filters
from memories.models import Memory
from memories.upkeep.histogram import AGES_DAYS

PRIORITIES = {"2": "Kept for ever", "1": "High", "0": "Normal", "-1": "Low"}
AGES = ("Under a day", "1–7 days", "7–30 days", "1–3 months", "3–12 months", "Over a year")
MOOD_DAYS = 30
MOODS = 5


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    url: str


@dataclass(frozen=True)
class Bars:
    heading: str
    bars: list[Bar]

    @property
    def most(self) -> int:
        return max(bar.count for bar in self.bars)


def this_minute() -> datetime:
    """What ages are counted from, since the filters hold no seconds."""
    return timezone.localtime().replace(second=0, microsecond=0)


def breakdown(
    visit: PageRequest, filters: Filters, now: datetime, counted: dict[str, Any], memories: QuerySet[Memory]
) -> list[Bars]:
    def within(since: datetime | None, until: datetime | None, **changes: str) -> str:
        """A bar counts only what passes the dates that are set, so its link may narrow them but never widen them."""
        if since and not (filters.since and filters.since >= since):
            changes["since"] = f"{timezone.localtime(since):%Y-%m-%dT%H:%M}"
        if until and not (filters.until and filters.until <= until):
            changes["until"] = f"{timezone.localtime(until):%Y-%m-%dT%H:%M}"
        return visit.here(**changes)

    edges = [None, *(now - timedelta(days=days) for days in AGES_DAYS.values()), None]
    ages = zip(AGES, counted["by_age"].values(), edges[1:], edges[:-1], strict=True)
    types = sorted(counted["by_type"].items(), key=lambda each: -each[1])
    mood_days = DayRange.latest(MOOD_DAYS, visit.team.zone)
    moods = emotions_over(memories, mood_days)
    groups = {
        "Type": [Bar(name.capitalize(), count, visit.here(type=name)) for name, count in types],
        "Age": [Bar(label, count, within(since, until)) for label, count, since, until in ages],
        "Priority": [
            Bar(label, counted["by_priority"][level], visit.here(priority=level)) for level, label in PRIORITIES.items()
        ],
        f"Emotion, last {MOOD_DAYS} days": [
            Bar(mood["emotion"].capitalize(), mood["count"], within(*mood_days.bounds, emotion=mood["emotion"]))
            for mood in moods["emotions"][:MOODS]
        ],
    }
    return [Bars(heading, filled) for heading, bars in groups.items() if (filled := [bar for bar in bars if bar.count])]
