"""Emotion trends over a stretch of days."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Lower, TruncDate
from django.utils import timezone

from core.times import day_bounds
from memories.models import Memory


@dataclass(frozen=True)
class DayRange:
    """Calendar days in a zone, both ends included."""

    first: date
    last: date
    zone: tzinfo

    @classmethod
    def latest(cls, count: int, zone: tzinfo) -> "DayRange":
        today = timezone.now().astimezone(zone).date()
        return cls(today - timedelta(count - 1), today, zone)

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        return day_bounds(self.first, self.zone)[0], day_bounds(self.last, self.zone)[1]


def emotions_over(memories: QuerySet[Memory], days: DayRange) -> dict[str, Any]:
    """Counts and means: in all, for each label, and for each day that has a memory."""
    groups = list(
        memories.filter(occurred_at__range=days.bounds)
        .exclude(Q(emotion="") | Q(valence=None) | Q(arousal=None))
        .values(day=TruncDate("occurred_at", tzinfo=days.zone), label=Lower("emotion"))
        .annotate(
            count=Count("pk"),
            estimated=Count("pk", filter=Q(emotion_estimated__contains=["emotion"])),
            valences=Sum("valence"),
            arousals=Sum("arousal"),
        )
        .order_by("day", "label")
    )
    labels = [{"emotion": label, **_totals(rows)} for label, rows in _by("label", groups).items()]
    return {
        "since": days.first,
        "until": days.last,
        **_totals(groups),
        "emotions": sorted(labels, key=lambda each: (-each["count"], each["emotion"])),
        "days": [{"date": day, **_totals(rows), "emotions": _counts(rows)} for day, rows in _by("day", groups).items()],
    }


def _by(column: str, groups: Sequence[Any]) -> dict[Any, list[Any]]:
    found: dict[Any, list[Any]] = {}
    for group in groups:
        found.setdefault(group[column], []).append(group)
    return found


def _counts(groups: Sequence[Any]) -> dict[str, int]:
    return dict(Counter({group["label"]: group["count"] for group in groups}).most_common())


def _totals(groups: Sequence[Any]) -> dict[str, Any]:
    count, estimated, valences, arousals = (
        sum(group[column] for group in groups) for column in ("count", "estimated", "valences", "arousals")
    )
    return {
        "count": count,
        "estimated": estimated,
        "valence": round(valences / count, 3) if count else None,
        "arousal": round(arousals / count, 3) if count else None,
    }
