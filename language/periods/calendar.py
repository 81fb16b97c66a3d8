"""Calendar arithmetic on wall-clock times. They carry no zone, so that a day stays a day when the clocks change."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

DAY = timedelta(days=1)
UNITS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "weekend": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
# "Two weeks ago" is rarely meant to the day: it covers half a unit on either side.
SLACK_DAYS = {"week": 3, "weekend": 3, "fortnight": 7, "month": 15, "quarter": 45, "year": 182}
# The longest wait for a 29 February, across a year like 1900.
LEAP_GAP_YEARS = 8


class Interval(NamedTuple):
    start: datetime
    end: datetime


def midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def days(first: date, last: date | None = None) -> Interval:
    """Whole days, `last` included."""
    return Interval(midnight(first), midnight(last or first) + DAY)


def months(year: int, first: int, count: int = 1) -> Interval:
    start = midnight(date(year, first, 1))
    return Interval(start, start + relativedelta(months=count))


def unit_around(moment: datetime, unit: str) -> Interval:
    """The calendar week (from Monday), month, quarter or year of `moment`, or that week's weekend."""
    if unit in ("week", "weekend"):
        monday = moment - DAY * moment.weekday()
        return days(monday + DAY * (5 if unit == "weekend" else 0), monday + DAY * 6)
    count = {"month": 1, "quarter": 3, "year": 12}[unit]
    return months(moment.year, (moment.month - 1) // count * count + 1, count)


def away(moment: datetime, unit: str, counts: tuple[int, int], direction: int) -> Interval:
    """The days that lie about so many units before (-1) or after (1) `moment`."""
    first, last = sorted(moment + UNITS[unit] * (count * direction) for count in counts)
    slack = DAY * SLACK_DAYS.get(unit, 0)
    return days(first - slack, last + slack)


def weekday_from(moment: datetime, weekday: int, direction: int) -> datetime:
    """The nearest such weekday backwards (-1) or forwards (1), `moment` included."""
    return moment + DAY * direction * ((weekday - moment.weekday()) * direction % 7)


def latest_begun(in_year: Callable[[int], Interval], now: datetime) -> Interval:
    for year in range(now.year, now.year - LEAP_GAP_YEARS - 1, -1):
        try:
            interval = in_year(year)
        except ValueError:
            continue
        if interval.start <= now:
            return interval
    raise ValueError("no year has such a date")


def share(whole: Interval, index: int, parts: int) -> Interval:
    """One of several equal parts, widened to whole days."""
    length = (whole.end - whole.start).days
    if length < parts:
        return whole
    return Interval(
        whole.start + DAY * (length * index // parts), whole.end - DAY * (length * (parts - index - 1) // parts)
    )
