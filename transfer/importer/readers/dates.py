"""Dates and times as people and spreadsheets spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from dateutil import parser

from core.errors import Invalid
from core.text import normalized
from core.times import parse_moment
from transfer.importer.readers import values
from transfer.importer.records import Source

UNREADABLE = "Its time cannot be read. Write it like 2026-03-15 14:30."
LEFT_OUT = "Its time cannot be read, so it is imported without one."

_ORDERS = {"dmy": True, "day-first": True, "mdy": False, "month-first": False}
_YEAR_LAST = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)[,T ]*(.*)")
_YEAR_FIRST = re.compile(r"(\d{4})[./年-] ?(\d\d?)[./月-] ?(\d\d?)(?!\d)[日,T ]*(.*)")
_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# From 1927 to 2173. A smaller number is a year or a count, not a day.
_EXCEL_DAYS = (10_000, 100_000)
# They differ in year, month and day.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
# Abbreviations that stand for one offset only. CST, IST and BST each stand for several.
ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8}
ZONE_HOURS |= {"HST": -10, "MSK": 3, "SGT": 8, "HKT": 8, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}


def read(value: Any, zone: tzinfo, *, clock: Any = None, day_first: bool | None = None) -> datetime | None:
    """In UTC, or None where it is empty. `clock` is a time of day that was kept apart. Raises ValueError."""
    written, time_of_day = _tidy(value), _time_of_day(clock)
    if not written:
        return None
    try:
        moment = _read(written, zone, day_first)
        if time_of_day:
            moment = _spelled(f"{moment.astimezone(zone).date()} {time_of_day}", zone)
        return parse_moment(moment.isoformat(), zone)
    except (ArithmeticError, OSError):
        raise ValueError(UNREADABLE) from None


def read_or_none(value: Any, zone: tzinfo, *, clock: Any = None) -> datetime | None:
    with suppress(ValueError):
        return read(value, zone, clock=clock)
    return None


def chosen_order(source: Source) -> bool | None:
    """Whether the user said that the day comes first."""
    chosen = (source.options.get("date_order") or "").lower()
    if chosen and chosen not in _ORDERS:
        raise Invalid.field("date_order", "Use dmy (day first) or mdy (month first).")
    return _ORDERS.get(chosen)


def is_day_first(column: Iterable[tuple[str, Any]], source: Source) -> bool | None:
    """Decided over a whole column of places and values, else by the user. None where it makes no difference."""
    shown: set[bool] = set()
    doubt = ""
    for place, value in column:
        if found := _YEAR_LAST.fullmatch(_tidy(value)):
            first, second = int(found[1]), int(found[3])
            if 0 < min(first, second) <= 12 < max(first, second) <= 31:
                shown.add(first > 12)
            elif first != second and 0 < min(first, second) <= max(first, second) <= 12:
                doubt = doubt or f"{place}: the date {found.string[found.start(1) : found.end(4)]}"
    if len(shown) == 1:
        return shown.pop()
    if (chosen := chosen_order(source)) is None and doubt:
        raise Invalid(
            f"{doubt} is ambiguous: the day or the month could come first. Set the date order to dmy or mdy.",
            code="ambiguous_dates",
        )
    return chosen


def is_time_of_day(value: Any) -> bool:
    return bool(re.fullmatch(r"\d\d?(:\d\d.{0,20}| ?[ap]\.?m\.?)", _time_of_day(value), re.IGNORECASE))


def _tidy(value: Any) -> str:
    return " ".join(normalized("NFKC", values.text(value)[:200]).split())


def _time_of_day(clock: Any) -> str:
    written = _tidy(clock)
    if re.fullmatch(r"0([.,]\d{3,}|[.,]\d|[.,][6-9]\d|[.,]25)?", written):
        # A spreadsheet's fraction of a day.
        return str(timedelta(seconds=min(round((values.number(written) or 0) * 86_400), 86_399)))
    return re.sub(r"^(\d\d?)[.h](\d\d)\b", r"\1:\2", written).removesuffix(" Uhr")


def _read(written: str, zone: tzinfo, day_first: bool | None) -> datetime:
    if re.fullmatch(r"(19|20)\d{6}(\d{6})?", written):
        return parse_moment(f"{written[:8]}T{written[8:] or '00'}", zone)
    if (count := values.number(written)) is not None:
        return _counted(count, zone)
    with suppress(ValueError):
        return parse_moment(written, zone)
    if found := _YEAR_FIRST.fullmatch(written):
        year, month, day = map(int, found.groups()[:3])
    elif found := _YEAR_LAST.fullmatch(written):
        day, month, year = int(found[1]), int(found[3]), int(found[4])
        if max(day, month) <= 12 and day != month and day_first is None:
            raise ValueError(UNREADABLE)
        if month > 12 or (day <= 12 and not day_first):
            day, month = month, day
        if year < 100:
            year += 2000 if year < 69 else 1900
    elif re.search(r"[^\W\d]{3}", written):
        return _spelled(written, zone)
    else:
        raise ValueError(UNREADABLE)
    rest = found.groups()[-1]
    return _spelled(f"{year:04}-{month:02}-{day:02} {rest and _time_of_day(rest)}", zone)


def _counted(count: float, zone: tzinfo) -> datetime:
    if _EXCEL_DAYS[0] <= count < _EXCEL_DAYS[1]:
        return (_EXCEL_EPOCH + timedelta(seconds=round(count * 86_400))).replace(tzinfo=zone)
    if count < 1e8:
        raise ValueError(UNREADABLE)
    # Seconds, or thousandths of them, or thousandths of those.
    while 1e11 <= count < 1e20:
        count /= 1000
    return datetime.fromtimestamp(count, UTC)


def _spelled(written: str, zone: tzinfo) -> datetime:
    if re.fullmatch(r"\d{4}-\d\d-\d\d (\d\d:\d\d(:\d\d)?)?", written):
        return parse_moment(written, zone)
    # In "GMT+0100 (CET)" the parser would take the sign the way POSIX does, which is the other way round.
    written = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)| \(.*\)$", "", written)
    one, other = (parser.parse(written, default=each.replace(tzinfo=None), tzinfos=_offset) for each in _DEFAULTS)
    # The parser fills in what a text leaves out, so two fillings agree only on a whole date.
    if one != other:
        raise ValueError(UNREADABLE)
    return one if one.tzinfo else one.replace(tzinfo=zone)


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is None and name and name not in ZONE_HOURS:
        raise ValueError(UNREADABLE)
    return ZONE_HOURS[name] * 3600 if seconds is None and name else seconds
