"""Chart data: what a `<time-chart>` draws. See static/brainkeep/chart.js."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime, time
from typing import Any, Literal

from django.utils import timezone

Tone = Literal["brand", "good", "warn", "bad", "teal", "quiet"]


@dataclass(frozen=True)
class Series:
    label: str
    # One for each moment of the chart. None leaves a gap.
    values: Sequence[float | None]
    kind: Literal["line", "area", "bars", "points", "dashed"] = "line"
    tone: Tone = "brand"


def time_chart(
    moments: Sequence[date], series: Sequence[Series], *, span: tuple[float, float] | None = None
) -> dict[str, Any]:
    """Over days or exact times, in rising order. Bars are stacked. `span` fixes the vertical axis."""
    zone = timezone.get_current_timezone()
    exact = [each if isinstance(each, datetime) else datetime.combine(each, time(), zone) for each in moments]
    return {
        "times": [each.timestamp() for each in exact],
        "daily": not any(isinstance(each, datetime) for each in moments),
        "zone": timezone.get_current_timezone_name(),
        "series": [asdict(each) for each in series],
        "span": span,
    }
