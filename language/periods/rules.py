"""Date grammar: vocabulary tables, pieces of regular expressions, and the `Rule` that joins them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo

from language.periods.calendar import Interval

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# First months of the northern meteorological seasons.
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
STEPS = {"last": -1, "previous": -1, "past": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}
ORDINALS = {"first": 0, "1st": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "fourth": 3, "4th": 3}

_ONES = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_NUMBERS = {word: value for value, word in enumerate(f"{_ONES}|{_TEENS}".split("|"), start=1)}
_NUMBERS |= {word: value * 10 for value, word in enumerate(_TENS.split("|"), start=2)} | {"a": 1, "an": 1}
# The least and the most that people commonly mean.
_VAGUE = {"couple": (2, 3), "few": (2, 5), "several": (3, 7)}

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
SEASON = f"(?:{'|'.join(SEASONS)})"
STEP = f"(?:{'|'.join(sorted(STEPS, key=len, reverse=True))})"
ORDINAL = f"(?:{'|'.join(ORDINALS)})"
UNIT = r"(?:minute|hour|day|week|fortnight|month|quarter|year)"
COUNT = (
    rf"(?:(?<!\d[.,])\d{{1,3}}|(?:a )?(?:couple(?: of)?|few)|several|(?:{_TENS})(?:(?:-| )(?:{_ONES}))?"
    rf"|{_TEENS}|{_ONES}|an?)"
)
YEAR = r"(?:1[5-9]|2[01])\d\d"
DASH = " ?[-–—] ?"

# Latin letters only: in unspaced scripts a date touches the words around it.
_WORD_CHARACTER = r"[\wÀ-ɏ]"
START = f"(?<!{_WORD_CHARACTER})"
END = f"(?!{_WORD_CHARACTER})"


def pattern(source: str) -> re.Pattern[str]:
    """Compile a phrase in which a space stands for a little white space. All repeats are bounded, so time is linear."""
    space = r"[\s\xa0\u202f]"
    source = source.replace(" ?", space + "{0,4}").replace(" ", space + "{1,4}")
    return re.compile(source, re.IGNORECASE | re.ASCII)


def plain(words: str) -> str:
    return " ".join(words.lower().split())


def month_number(word: str) -> int:
    return int(word) if word.isdigit() else MONTHS.index(word[:3].lower()) + 1


def weekday_number(word: str) -> int:
    return WEEKDAYS.index(word[:3].lower())


def counts(phrase: str) -> tuple[int, int]:
    """The least and the most that a match of COUNT can mean."""
    parts = phrase.lower().replace("-", " ").split()
    for part in parts:
        if part in _VAGUE:
            return _VAGUE[part]
    exact = sum(int(part) if part.isdigit() else _NUMBERS[part] for part in parts)
    return exact, exact


@dataclass(frozen=True)
class Clock:
    now: datetime  # On the wall in `zone`, with no tzinfo.
    zone: tzinfo


@dataclass(frozen=True)
class Rule:
    """`read` gives every reading of a match, and raises ValueError or OverflowError where the calendar has none.

    `cue` gives, for a match that could as well be a name or a number, the words that must lead up to it.
    """

    pattern: re.Pattern[str]
    read: Callable[[re.Match[str], Clock], list[Interval]]
    cue: Callable[[re.Match[str]], re.Pattern[str] | None] = lambda match: None

    @staticmethod
    def floats(match: re.Match[str]) -> bool:
        """Whether the spelling has room for a year, or for a word like "last", and leaves it empty."""
        groups = match.groupdict()
        return any(name in groups and not groups[name] for name in ("year", "step"))
