"""Words in front of a date that change it: "late", "the first week of", "two days before", "since"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from language.periods import rules
from language.periods.calendar import DAY, UNITS, Interval, away, days, midnight, share, unit_around, weekday_from
from language.periods.rules import COUNT, ORDINAL, START, UNIT, WEEKDAY, Clock, pattern

# Open ends: beyond any memory, yet safe to shift and to send to a database.
EARLIEST = midnight(date(1000, 1, 1))
LATEST = midnight(date(9000, 1, 1))

_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_SATURDAY = rules.weekday_number("saturday")


@dataclass(frozen=True)
class Modifier:
    """`pattern` ends where the date begins. Unless `proves_date`, it may as well lead up to a name or a number."""

    pattern: re.Pattern[str]
    apply: Callable[[re.Match[str], Interval, Clock], Interval]
    proves_date: bool = True


def _third(match: re.Match[str], whole: Interval, clock: Clock) -> Interval:
    return share(whole, _THIRDS[(match["adjective"] or match["noun"]).lower()], 3)


def _numbered_part(match: re.Match[str], whole: Interval, clock: Clock) -> Interval:
    index, part = rules.ORDINALS.get(match["which"].lower()), match["part"].lower()
    if part == "half":
        return share(whole, 0 if index == 0 else 1, 2)
    if part in UNITS and part != "weekend":
        length = UNITS[part] * rules.counts(match["count"] or "one")[1]
        if index is None:
            return Interval(whole.end - length, whole.end)
        return Interval(whole.start + length * index, whole.start + length * (index + 1))
    weekday = _SATURDAY if part == "weekend" else rules.weekday_number(part)
    if index is None:
        day = weekday_from(whole.end - DAY, weekday, -1)
    else:
        day = weekday_from(whole.start, weekday, 1) + DAY * 7 * index
    return unit_around(day, part) if part == "weekend" else days(day)


def _weekday_in(match: re.Match[str], whole: Interval, clock: Clock) -> Interval:
    is_week = whole.end - whole.start == DAY * 7
    return days(weekday_from(whole.start, rules.weekday_number(match["weekday"]), 1)) if is_week else whole


def _week_of(match: re.Match[str], day: Interval, clock: Clock) -> Interval:
    return unit_around(day.start, match["unit"].lower()) if day.end - day.start <= DAY else day


def _next_to(match: re.Match[str], anchor: Interval, clock: Clock) -> Interval:
    unit, direction = (match["unit"] or "day").lower(), _direction(match)
    beside = anchor.end if direction > 0 else anchor.start - DAY
    if unit == "weekend":
        return unit_around(weekday_from(beside, _SATURDAY, direction), unit)
    if unit not in UNITS:
        return days(weekday_from(beside, rules.weekday_number(unit), direction))
    if direction > 0:
        return Interval(anchor.end, anchor.end + UNITS[unit])
    return Interval(anchor.start - UNITS[unit], anchor.start)


def _counted_from(match: re.Match[str], anchor: Interval, clock: Clock) -> Interval:
    direction, unit, counts = _direction(match), match["unit"].lower(), rules.counts(match["count"])
    if not match["the"]:
        return away(anchor.end - DAY if direction > 0 else anchor.start, unit, counts, direction)
    reach = UNITS[unit] * counts[1]
    return Interval(anchor.end, anchor.end + reach) if direction > 0 else Interval(anchor.start - reach, anchor.start)


def _direction(match: re.Match[str]) -> int:
    return 1 if match["after"] else -1


def _since(match: re.Match[str], anchor: Interval, clock: Clock) -> Interval:
    return Interval(anchor.start, max(anchor.end, days(clock.now).end))


def _open_ended(match: re.Match[str], anchor: Interval, clock: Clock) -> Interval:
    return Interval(anchor.end, LATEST) if match["after"] else Interval(EARLIEST, anchor.start)


def _up_to(match: re.Match[str], anchor: Interval, clock: Clock) -> Interval:
    return Interval(EARLIEST, anchor.end)


def _leading(source: str) -> re.Pattern[str]:
    return pattern(rf"{START}(?:{source})\Z")


_SIDE = r"(?:before|prior to|(?P<after>after|following)) "

PARTS = [
    Modifier(
        _leading(r"(?P<adjective>early|mid|late)(?:-| in | )|(?:the )?(?P<noun>beginning|start|middle|end) of "), _third
    ),
    Modifier(
        _leading(
            rf"(?:the )?(?P<which>{ORDINAL}|last|final) (?:(?P<count>{COUNT}) )?"
            rf"(?P<part>half|weekend|day|week|month|quarter|{WEEKDAY})s? (?:of|in(?<!last\sweek\sin)) "
        ),
        _numbered_part,
    ),
    Modifier(_leading(r"the (?P<unit>week|weekend) of "), _week_of),
    Modifier(
        _leading(rf"(?P<weekday>{WEEKDAY}|mon|tues?|wed|thu|thurs?|fri)(?:,| of)? "), _weekday_in, proves_date=False
    ),
]
SHIFTS = [
    Modifier(_leading(rf"(?P<the>the )?(?P<count>{COUNT}) (?P<unit>{UNIT})s? {_SIDE}"), _counted_from),
    Modifier(_leading(rf"(?:the )?(?:last )?(?:night|(?P<unit>weekend|{UNIT}|{WEEKDAY})) {_SIDE}"), _next_to),
]
BOUNDS = [
    Modifier(_leading("since "), _since),
    Modifier(_leading(_SIDE), _open_ended),
    Modifier(_leading("(?:as of|until|till|up to) "), _up_to),
    Modifier(_leading("by "), _up_to, proves_date=False),
]
