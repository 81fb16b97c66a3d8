"""Future date parsing: the day that a sentence looks ahead to. Pure.

`language.periods` reads queries, which look back. There "3 May" and "Friday" are the last such days.
Here they are the next.
"""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from language.periods import find_periods
from sleep.reflections.sentences import any_of, is_plain

DAY = timedelta(days=1)
# Further ahead than this, a day with no year more likely lies just behind.
FURTHEST_WITHOUT_YEAR = timedelta(days=300)

YEARLY = any_of("birthday|anniversary|born|birth ?date|date of birth|dob|every year|each year|annually|yearly")
# These take time to prepare for.
BINDING = any_of(r"deadline|due|renew\w*|expir\w*")
_AHEAD = any_of(
    r"will|\w+'ll|is|are|am|I'm|\w+'re|have|has|got an?|going to|gonna|must|needs?|starts|begins|ends|leaves|arrives"
    r"|opens|closes|due|deadline|renew\w*|expires?|scheduled|booked|planned|appointment|meeting|flight|remind\w*"
)
_BEHIND = any_of(r"was|were|had|did|went|ago|last|since|yesterday|expired|been|cancell?ed|called off")
_PAST_VERB = any_of(r"(?!scheduled|booked|planned|need|moved|postponed|rescheduled)\w{2,}ed|met|took|saw|came|made")
# A party on the 5th does not put the birthday on the 5th.
_LEADS_TO_YEARLY = re.compile(rf"{YEARLY.pattern}(?:\W+(?:is|on|falls|the))*\W*\Z", re.I)
_EVERY_YEAR = any_of("every year|each year|annually")
_PLEASANTRY = any_of(
    r"see you|talk (?:to you|soon)|have an? (?:good|great|nice|fun)|happy|every \w+day|\Alet's|\Aenjoy|good luck"
    r"|\Acan't wait|so (?:much fun|pumped|proud)|\w+day (?:works|sounds)|relax\w*|chill"
)
_BOUND = re.compile(r"\A(?:by|before|until|till|from|on or before|no later than|starting|up to) ", re.I)
_WEEKDAY = re.compile(r"(?:this )?[a-z]{3,6}day", re.I)
_YEAR = re.compile(r"\d{4}|\d[/.]\d+[/.]\d")
_MONTH_AND_DAY = re.compile(r"(?=.*\d)(?=.*\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))", re.I)
_IN_DAYS = re.compile(r"\bin (\w+ days)\b", re.I)


@dataclass(frozen=True)
class Occasion:
    day: date
    yearly: bool
    # The sentence without its date.
    subject: str

    def next_from(self, today: date) -> date | None:
        if not self.yearly or self.day >= today:
            return self.day if self.day >= today else None
        # In other years, 29 February falls on the 28th.
        years = (self.day + relativedelta(year=year) for year in (today.year, today.year + 1))
        return next(day for day in years if day >= today)


def in_sentence(sentence: str, said_at: datetime, zone: ZoneInfo) -> Occasion | None:
    if not is_plain(sentence) or _PLEASANTRY.search(sentence):
        return None
    sentence = _IN_DAYS.sub(r"\1 from now", sentence)
    today = said_at.astimezone(zone).date()
    for phrase, day in _named_days(sentence, said_at, zone):
        subject = sentence.replace(phrase, "")
        is_of_calendar = _MONTH_AND_DAY.match(phrase) or _YEAR.search(phrase)
        if is_of_calendar and (_LEADS_TO_YEARLY.search(sentence.partition(phrase)[0]) or _EVERY_YEAR.search(subject)):
            return Occasion(day, True, subject)
        if _BEHIND.search(subject):
            continue
        if day > today:
            return Occasion(day, False, subject)
        ahead = _next_such(phrase, day, today)
        if ahead and _AHEAD.search(subject) and (not _PAST_VERB.search(subject) or BINDING.search(subject)):
            return Occasion(ahead, False, subject)
    return None


def in_value(key: str, value: str, said_at: datetime, zone: ZoneInfo) -> Occasion | None:
    """For a fact, whose key already says that the value is a day to remember."""
    for phrase, day in _named_days(value, said_at, zone):
        if YEARLY.search(f"{key} {value}"):
            return Occasion(day, True, key)
        return Occasion(_next_such(phrase, day, said_at.astimezone(zone).date()) or day, False, key)
    return None


def _named_days(text: str, said_at: datetime, zone: ZoneInfo) -> list[tuple[str, date]]:
    """A month or a week is too vague to remind anybody of, and 5/8/2027 could be either of two days."""
    named = []
    for phrase in dict.fromkeys(period.text for period in find_periods(text, said_at, zone)):
        bare = _BOUND.sub("", phrase)
        readings = find_periods(bare, said_at, zone) or find_periods(f"on {bare}", said_at, zone)
        if len(readings) == 1 and readings[0].end - readings[0].start < 3 * DAY:
            named.append((bare, readings[0].start.astimezone(zone).date()))
    return named


def _next_such(phrase: str, day: date, today: date) -> date | None:
    if day >= today:
        return None
    if _WEEKDAY.fullmatch(phrase) and phrase.lower() != "yesterday":
        return day + 7 * DAY
    if _MONTH_AND_DAY.match(phrase) and not _YEAR.search(phrase):
        following = day + relativedelta(years=1)
        return following if following - today <= FURTHEST_WITHOUT_YEAR else None
    return None
