"""Dates named by the calendar: 2023-05-08, "the 8th of May", "summer 2022", "Q3"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime

from language.periods import rules
from language.periods.calendar import Interval, days, latest_begun, months
from language.periods.rules import DASH, END, MONTH, ORDINAL, SEASON, START, YEAR, Clock, Rule, pattern

_TH = r"(?:st|nd|rd|th)"
_DAY = rf"(?P<day>[0-3]?\d)(?P<th>{_TH})?"
_MONTH = rf"(?P<month>{MONTH})"
_TO_DAY = rf"(?:(?:{DASH}| (?:to|and|through|until|till) )(?:the )?(?P<last_day>[0-3]?\d){_TH}?)?"
_OF_YEAR = rf"(?:\.?(?: ?, ?| of |[-/]| ?)(?P<year>{YEAR}|['’]\d\d|(?<=\s)(?:last|this|next) year))"
# Digits joined to more of the same are an address, a version or an identifier.
_ALONE_BEFORE = r"(?<![#$€£])(?<!\w[-./:])"
_ALONE_AFTER = r"(?![-./:]\d|,\d{3}(?!\d)|%)"
_LABELS = ("version", "port", "error", "build", "release", "ticket", "code", "model")
_UNLABELLED = "".join(rf"(?<!{label}\s)" for label in _LABELS)
_NOT_AN_AMOUNT = (
    r"(?! (?:ms|[kmgt]i?b|px|km|kg|rpm|(?:milli)?seconds|minutes|hours|days|years|bytes|tokens|words|characters|lines"
    rf"|rows|steps|times|items|units|requests|retries|iterations|users|people|miles|met(?:er|re)s|dollars|euros){END})"
)
_BARE_YEAR = r"(?:19|20)\d\d"
_TIME = r"(?:T| )(?P<time>\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(?P<offset>Z|[-+]\d\d(?::?\d\d)?)?"

_IN = pattern(rf"{START}(?:in|during|throughout|from|between|around|(?:month|year)(?: of)?) \Z")
_ON = pattern(rf"{START}(?:on|from|between|around|for|of|by|dated) \Z")
# Months that are neither a given name nor a verb.
_ONLY_MONTHS = {"january", "february", "july", "september", "october", "november", "december"}
# As in POSIX: two-digit years from 69 belong to the last century.
_CENTURY_PIVOT = 69


def _full_year(digits: str) -> int:
    year = int(digits)
    if len(digits) > 2:
        return year
    return year + (1900 if year >= _CENTURY_PIVOT else 2000)


def _place(match: re.Match[str], clock: Clock, in_year: Callable[[int], Interval]) -> list[Interval]:
    if not match["year"]:
        return [latest_begun(in_year, clock.now)]
    word = match["year"].lower().split()[0].lstrip("'’")
    return [in_year(clock.now.year + rules.STEPS[word] if word in rules.STEPS else _full_year(word))]


def _day(match: re.Match[str], clock: Clock) -> list[Interval]:
    if not match["day"]:
        return _month(match, clock)
    month, first = rules.month_number(match["month"]), int(match["day"])
    last = max(first, int(match.groupdict().get("last_day") or first))
    return _place(match, clock, lambda year: days(date(year, month, first), date(year, month, last)))


def _timestamp(match: re.Match[str], clock: Clock) -> list[Interval]:
    day = date(int(match["year"]), int(match["month"]), int(match["day"]))
    if not match["offset"]:
        return [days(day)]
    return [days(datetime.fromisoformat(f"{day}T{match['time']}{match['offset'].upper()}").astimezone(clock.zone))]


def _day_and_month_in_figures(match: re.Match[str], clock: Clock) -> list[Interval]:
    one, other = int(match["one"]), int(match["other"])
    readings = []
    for month, day in ((other, one), (one, other)):
        with suppress(ValueError):
            readings.append(days(date(_full_year(match["year"]), month, day)))
    # Those who write dots put the day first.
    return readings[:1] if match["mark"] == "." else readings


def _month(match: re.Match[str], clock: Clock) -> list[Interval]:
    month = rules.month_number(match["month"])
    return _place(match, clock, lambda year: months(year, month))


def _season(match: re.Match[str], clock: Clock) -> list[Interval]:
    first = rules.SEASONS[match["season"].lower()]
    readings = _place(match, clock, lambda year: months(year, first, 3))
    if first == rules.SEASONS["winter"] and match["year"]:
        # A year has a winter at either end.
        readings.insert(0, months(readings[0].start.year - 1, first, 3))
    return readings


def _quarter(match: re.Match[str], clock: Clock) -> list[Interval]:
    index = int(match["number"]) - 1 if match["number"] else rules.ORDINALS[match["ordinal"].lower()]
    return _place(match, clock, lambda year: months(year, index * 3 + 1, 3))


def _years(match: re.Match[str], clock: Clock) -> list[Interval]:
    first = int(match["year"])
    last = int(match.groupdict().get("last_year") or first)
    return [months(first, 1, 12 * (last - first + 1))]


def _day_cue(match: re.Match[str]) -> re.Pattern[str] | None:
    could_be_verb = match["month"] in ("may", "march", "mar")
    return _ON if could_be_verb and not (match["year"] or match["th"]) else None


def _month_cue(match: re.Match[str]) -> re.Pattern[str] | None:
    return None if match["year"] or match["month"].lower() in _ONLY_MONTHS else _IN


def _cue_without_year(match: re.Match[str]) -> re.Pattern[str] | None:
    return None if match["year"] else _IN


RULES = [
    Rule(
        pattern(
            rf"{START}{_UNLABELLED}(?<!\d\.)(?P<year>{YEAR})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)"
            rf"(?:{_TIME})?{END}(?!\.\d)"
        ),
        _timestamp,
    ),
    Rule(
        pattern(
            rf"{START}{_ALONE_BEFORE}{_UNLABELLED}(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)"
            rf"(?P<year>{YEAR}|(?<=/)\d\d){END}{_ALONE_AFTER}"
        ),
        _day_and_month_in_figures,
    ),
    Rule(
        pattern(rf"{START}{_ALONE_BEFORE}{_UNLABELLED}(?P<year>{YEAR})[-/](?P<month>\d\d){END}{_ALONE_AFTER}"), _month
    ),
    Rule(pattern(rf"{START}{_ALONE_BEFORE}(?P<month>0\d|1[0-2])/(?P<year>{_BARE_YEAR}){END}{_ALONE_AFTER}"), _month),
    Rule(
        pattern(rf"(?<!\d)(?:(?P<year>{YEAR}) ?[年년] ?)?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号일])?"), _day
    ),
    Rule(pattern(rf"(?<!\d)(?P<year>{_BARE_YEAR})[年년]"), _years),
    Rule(
        pattern(rf"{START}(?:the )?(?<!\d[-./:]){_DAY}{_TO_DAY}(?: of |\. |-| ?){_MONTH}{_OF_YEAR}?{END}"),
        _day,
        _day_cue,
    ),
    Rule(
        pattern(rf"{START}{_MONTH}\.?(?: the |-| ?){_DAY}{_TO_DAY}{_OF_YEAR}?(?<!\d{{5}}){END}(?![.:]\d)"),
        _day,
        _day_cue,
    ),
    Rule(pattern(rf"{START}(?P<year>{YEAR})(?:-| ){_MONTH}(?:-| ){_DAY}{END}"), _day),
    Rule(pattern(rf"{START}{_MONTH}{_OF_YEAR}?{END}(?!['’]s)(?!(?<=may) (?:be|not){END})"), _month, _month_cue),
    Rule(
        # Spring and fall are a framework and a verb as well, so they need an article or a year.
        pattern(rf"{START}(?:the |(?!(?:spring|fall) (?!\d|of \d)[a-z]))(?P<season>{SEASON}){_OF_YEAR}?{END}"),
        _season,
        _cue_without_year,
    ),
    Rule(
        pattern(
            rf"{START}(?:q(?P<number>[1-4])|(?:the )?(?P<ordinal>{ORDINAL}) quarter(?= (?:of )?\d)){_OF_YEAR}?{END}"
        ),
        _quarter,
        _cue_without_year,
    ),
    Rule(pattern(rf"{START}(?P<year>{YEAR})(?:-| ?)q(?P<number>[1-4]){END}"), _quarter),
    Rule(
        pattern(
            rf"{START}{_UNLABELLED}(?P<year>{_BARE_YEAR})(?:{DASH}(?P<last_year>{_BARE_YEAR}))?"
            rf"{END}{_ALONE_AFTER}{_NOT_AN_AMOUNT}(?! (?:to|and) (?!{_BARE_YEAR})\d{{3}})"
        ),
        _years,
        lambda match: _IN,
    ),
]
