"""A date is read or refused, never a crash. What is read can be stored, shown and read again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from random import Random
from zoneinfo import ZoneInfo

from core import limits
from core.times import format_moment, parse_moment
from language.periods import asks_when, find_periods, mentions_time
from tests.fuzz.campaign import Case, Finding, Target, check_wording
from tests.fuzz.mutations import TIMES, with_other_bytes
from tests.fuzz.readers import ZONES
from transfer.importer.readers import dates

_DATES = [
    *("2023-05-08", "2023-05-08T23:30:00+14:00", "2023-05-08 99:99Z", "5/8/2023", "13/13/23", "31.02.2024"),
    *("2023-13", "05/2023", "29 February", "May", "the 8th of May", "May 3-40", "0 May '69", "Dec 31, 2199"),
    *("1500", "2020-1999", "Q3", "2023 Q4", "first quarter of 2020", "winter 2020", "the fall", "2023年5月8日"),
    *("13月", "99월 0일", "today", "last night", "next weekend", "the week before last", "Monday", "this Friday"),
    *("last summer", "this past May", "999 years ago", "a few minutes ago", "0 days back"),
    *("twenty-one weekends from now", "the past 999 quarters", "the coming hour", "30 December 2011"),
    *("March next year", "over the weekend"),
]
_LEADS = [
    *("in", "on", "from", "between", "since", "before", "after", "until", "by", "as of", "early", "mid-"),
    *("the end of", "the week of", "the last 999 months of", "Tue,", "the fourth Friday in"),
    *("the second half of", "the first 0 days of", "the 999 years before", "a couple of hours after", "when was"),
    *("the night before", "the weekend after", "the minute prior to", "the final weekend of"),
    "several fortnights following",
]
_LINKS = (" to ", " and ", " or ", "-", " – ", " until ", ", ", " ", "\xa0", "")
_WRITTEN = [
    *TIMES,
    *(
        "2026-03-15T14:30:00.123456+01:00",
        "20260315T1430Z",
        "2026-03-15 14:30 09:00",
        "15.03.2026 14.30 Uhr",
        "46096.5",
    ),
    *(
        "Sun Mar 15 2026 14:30:00 GMT+0100 (CET)",
        "March 15th, 2026 at 2:30 pm EST",
        "1773567000123",
        "2026年3月15日 9:05",
    ),
]
_NOWS = [datetime(*day, 23, 30, tzinfo=UTC) for day in ((2, 1, 1), (2024, 2, 29), (2011, 12, 30), (9998, 12, 31))]


@contextmanager
def target() -> Iterator[Target]:
    yield Target(_make, case_seconds=2)


def _make(random: Random) -> Case:
    zone, is_question = random.choice(ZONES), random.random() < 0.5
    text = _question(random) if is_question else random.choice(_WRITTEN)
    for _ in range(random.choice((0, 0, 1) if is_question else (1, 1, 2, 3))):
        text = _retyped(text, random)
    if random.random() < 0.002:
        text = (text + random.choice(_LINKS)) * (limits.QUERY_CHARS // (len(text) + 1))
    text = text[: limits.QUERY_CHARS]
    if is_question:
        now = random.choice([*_NOWS, datetime.fromtimestamp(random.randrange(2**31), UTC)])
        return Case("question.txt", text.encode(), partial(_check_question, text, now, zone))
    clock = random.choice((None, None, _retyped("2:30 pm", random), "0.999999"))
    in_file = partial(dates.read, text, zone, clock=clock, day_first=random.choice((None, True, False)))
    in_request = partial(parse_moment, text, zone, end_of_day=random.random() < 0.5)
    return Case("time.txt", text.encode(), partial(_check_time, random.choice((in_file, in_request)), zone))


def _question(random: Random) -> str:
    def phrase() -> str:
        return " ".join([*random.choices(_LEADS, k=random.randrange(4)), random.choice(_DATES)])

    return "".join(phrase() + random.choice(_LINKS) for _ in range(random.randint(1, 3)))


def _retyped(text: str, random: Random) -> str:
    if random.random() < 0.3:
        return with_other_bytes(text.encode(), random).decode(errors="replace")
    at = random.randrange(len(text) + 1)
    return text[:at] + random.choice("00112399-+:./ TZW٣²ſK") + text[at + random.randrange(2) :]


def _check_question(text: str, now: datetime, zone: ZoneInfo) -> None:
    asks_when(text)
    periods = find_periods(text, now, zone)
    if periods and not mentions_time(text):
        raise Finding("a text names a period, and yet mentions no time")
    for period in periods:
        if not period.start < period.end or text[slice(*period.span)] != period.text:
            raise Finding("a period is empty, or not where it says")
        format_moment(period.start), format_moment(period.end)


def _check_time(read: Callable[[], datetime | None], zone: ZoneInfo) -> None:
    try:
        moment = read()
    except ValueError as error:
        check_wording(str(error))
        return
    if moment is None:
        return
    moment.astimezone(zone)
    try:
        again = parse_moment(format_moment(moment), zone)
    except ValueError:
        raise Finding("a time is accepted, and refused in the form in which it is shown") from None
    if again != moment:
        raise Finding("a time changes when it is shown and read again")
