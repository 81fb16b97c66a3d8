"""Dates reckoned from now: "yesterday", "last Tuesday", "two weeks ago", "in the past 10 days"."""

import re
from datetime import timedelta

from language.periods import rules
from language.periods.calendar import (
    DAY,
    UNITS,
    Interval,
    away,
    days,
    latest_begun,
    midnight,
    months,
    unit_around,
    weekday_from,
)
from language.periods.rules import COUNT, END, MONTH, SEASON, START, STEP, UNIT, WEEKDAY, Clock, Rule, pattern

# Hours from today's midnight.
_NEAR_HOURS = {
    "today": (0, 24),
    "yesterday": (-24, 0),
    "tomorrow": (24, 48),
    "last night": (-6, 6),
    "this morning": (0, 12),
    "this afternoon": (12, 18),
    "this evening": (17, 24),
    "tonight": (18, 30),
}
_CALENDAR_UNIT = r"(?P<unit>weekend|week|month|quarter|year)"
# "The last week of the trip" is not counted from now.
_NOT_OF = rf"(?! of{END})"


def _near(match: re.Match[str], clock: Clock) -> list[Interval]:
    return [Interval(*(midnight(clock.now) + timedelta(hours=hours) for hours in _NEAR_HOURS[rules.plain(match[0])]))]


def _step(match: re.Match[str]) -> int:
    return rules.STEPS[rules.plain(match["step"])] if match["step"] else 0


def _stepped_unit(match: re.Match[str], clock: Clock) -> list[Interval]:
    unit = match["unit"].lower()
    return [unit_around(clock.now + UNITS[unit] * _step(match), unit)]


def _unit_before_last(match: re.Match[str], clock: Clock) -> list[Interval]:
    unit = match["unit"].lower()
    return [unit_around(clock.now - UNITS[unit] * 2, unit)]


def _latest_weekend(match: re.Match[str], clock: Clock) -> list[Interval]:
    return [unit_around(weekday_from(clock.now, rules.weekday_number("saturday"), -1), "weekend")]


def _weekday(match: re.Match[str], clock: Clock) -> list[Interval]:
    weekday, step = rules.weekday_number(match["weekday"]), _step(match)
    if match["step"] and not step:
        return [days(clock.now + DAY * (weekday - clock.now.weekday()))]
    return [days(weekday_from(clock.now + DAY * step, weekday, step or -1))]


def _stepped_month_or_season(match: re.Match[str], clock: Clock) -> list[Interval]:
    name, step = match["name"].lower(), _step(match)
    first, count = (rules.SEASONS[name], 3) if name in rules.SEASONS else (rules.month_number(name), 1)
    begun = latest_begun(lambda year: months(year, first, count), clock.now)
    under_way = clock.now < begun.end
    if step < 0:
        year = begun.start.year - under_way
    elif step > 0:
        year = begun.start.year + 1
    else:
        year = begun.start.year if under_way else clock.now.year
    return [months(year, first, count)]


def _ago(match: re.Match[str], clock: Clock) -> list[Interval]:
    direction = 1 if match["ahead"] else -1
    return [away(clock.now, match["unit"].lower(), rules.counts(match["count"]), direction)]


def _rolling(match: re.Match[str], clock: Clock) -> list[Interval]:
    reach = UNITS[match["unit"].lower()] * rules.counts(match.groupdict().get("count") or "one")[1]
    if match["way"].lower() in ("next", "coming"):
        return [days(clock.now, clock.now + reach)]
    return [days(clock.now - reach, clock.now)]


RULES = [
    Rule(pattern(rf"{START}(?:{'|'.join(_NEAR_HOURS)}){END}{_NOT_OF}"), _near),
    Rule(
        pattern(rf"{START}(?:the (?=past weekend|previous))?(?P<step>{STEP}) {_CALENDAR_UNIT}{END}{_NOT_OF}"),
        _stepped_unit,
    ),
    Rule(
        pattern(rf"{START}(?:the )?{_CALENDAR_UNIT} before last{END}(?! (?:{UNIT}|weekend|{WEEKDAY}))"),
        _unit_before_last,
    ),
    Rule(pattern(rf"{START}(?:over|at|on|during) the weekend{END}(?! (?:of|before|after){END})"), _latest_weekend),
    Rule(
        pattern(rf"{START}(?<!every\s)(?<!each\s)(?:(?P<step>{STEP}) )?(?P<weekday>{WEEKDAY}){END}{_NOT_OF}"), _weekday
    ),
    Rule(
        # Written small, "this may" and "the last march" are seldom months.
        pattern(rf"{START}(?P<step>{STEP}) (?!(?-i:may|march|mar){END})(?P<name>{MONTH}|{SEASON}){END}(?!,? \d)"),
        _stepped_month_or_season,
    ),
    Rule(
        pattern(rf"{START}(?P<count>{COUNT}) (?P<unit>{UNIT}|weekend)s? (?:ago|back|(?P<ahead>from now)){END}"),
        _ago,
    ),
    Rule(
        pattern(
            rf"{START}(?:the )?(?P<way>last|past|previous|next|coming) (?P<count>{COUNT}) "
            rf"(?P<unit>{UNIT})s?{END}{_NOT_OF}"
        ),
        _rolling,
    ),
    Rule(
        pattern(
            rf"{START}(?:the|this(?= past)) (?P<way>past|last(?! day| minute)|coming) (?P<unit>{UNIT}){END}{_NOT_OF}"
        ),
        _rolling,
    ),
]
