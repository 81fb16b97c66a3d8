"""Times as they come in and go out: ISO 8601, with the team's zone where none is given."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

# A year's margin at both ends keeps changes of zone and date arithmetic from overflowing.
FIRST_YEAR, LAST_YEAR = 2, 9998

_USE_ISO = "Use ISO 8601, such as 2026-03-15 or 2026-03-15T14:30:00+01:00."
# Python takes any character between date and time, and would read the zone of 2026-03-15+02:00 as two o'clock.
_DATE_THEN_TIME = re.compile(r"\d{4}-?(?:\d\d-?\d\d|W\d\d-?\d)(?P<time>[T ].+)?")
# An unescaped "+09:00" in a query string arrives as " 09:00".
_LOST_PLUS = re.compile(r"(?<=[T ]\d\d:\d\d)((?::\d\d(?:\.\d+)?)?) (\d\d(?::?\d\d)?)$")


def parse_moment(text: str, zone: tzinfo, *, end_of_day: bool = False) -> datetime:
    """Read ISO 8601 into UTC. A date alone is that day's first moment, or with `end_of_day` its last."""
    text = _LOST_PLUS.sub(r"\1+\2", text.strip().upper())
    if not (shape := _DATE_THEN_TIME.fullmatch(text)):
        raise ValueError(_USE_ISO)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(_USE_ISO) from None
    _check_year(moment.year)
    if end_of_day and not shape["time"]:
        moment = day_bounds(moment.date(), zone)[1]
    moment = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    # An export writes it in UTC, and must be able to read that again.
    _check_year(moment.year)
    return moment


def day_bounds(day: date, zone: tzinfo) -> tuple[datetime, datetime]:
    """The first and last moment of a day in a zone, both in UTC."""
    _check_year(day.year)
    start, following = (datetime.combine(each, time(), zone).astimezone(UTC) for each in (day, day + timedelta(1)))
    return start, following - timedelta(microseconds=1)


def format_moment(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _check_year(year: int) -> None:
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise ValueError(f"The year must be from {FIRST_YEAR} to {LAST_YEAR}, in UTC too.")
