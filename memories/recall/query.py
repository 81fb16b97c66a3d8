"""Stage 1: reading the query. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from core.times import FIRST_YEAR, LAST_YEAR
from language.periods import Period, asks_when, find_periods
from language.terms import Word, count_terms, words

# A pasted page has hundreds of terms, and each costs a look-up. Its vector still stands for the rest.
MOST_WORDS = 150
MOST_PERIODS = 8
# The parts of `deploy-api` together count for about as much as the whole.
PARTS_WEIGHT = 1.0
# "In May" is chiefly a date. As a keyword it would favour whatever mentions May, whenever that was.
DATE_WORD_WEIGHT = 0.5
# A memory's "yesterday" is another day than the query's.
_RELATIVE_TERMS = count_terms("yesterday today tonight tomorrow last next past ago day week weekend month year since")
# In "what happened on Monday" and "what did we talk about last week", these name no subject.
_EMPTY_TERMS = count_terms("happen occur go talk discuss say tell chat anything everything thing event new show list")


@dataclass(frozen=True)
class Query:
    text: str
    # Its content words, apart from those of its dates.
    words: list[Word]
    weights: dict[str, float]
    periods: list[Period]
    asks_when: bool

    @property
    def is_only_about_days(self) -> bool:
        return bool(self.periods) and not self.words

    @property
    def identifiers(self) -> list[str]:
        return [word.term for word in self.words if word.is_identifier]


def read_query(text: str, now: datetime, zone: ZoneInfo) -> Query:
    named = find_periods(text, now, zone)
    periods = [each for each in named if each.start.year >= FIRST_YEAR and each.end.year <= LAST_YEAR][:MOST_PERIODS]
    undated = text
    for start, end in {period.span for period in periods}:
        undated = undated[:start] + " " * (end - start) + undated[end:]
    content = distinct_words(undated)
    if periods and all(word.term in _EMPTY_TERMS for word in content):
        content = []
    date_terms = (word.term for period in periods for word in words(period.text))
    weights = {term: DATE_WORD_WEIGHT for term in date_terms if term not in _RELATIVE_TERMS}
    for term, weight in weigh(content).items():
        weights[term] = max(weights.get(term, 0), weight)
    return Query(text, content, weights, periods, asks_when(text))


def distinct_words(text: str) -> list[Word]:
    return list({word.term: word for word in words(text)}.values())[:MOST_WORDS]


def weigh(asked: Sequence[Word]) -> dict[str, float]:
    parts: dict[str, float] = {}
    for word in asked:
        for part in word.parts:
            parts[part] = max(parts.get(part, 0), PARTS_WEIGHT / max(len(word.parts), 2))
    return parts | {word.term: 1.0 for word in asked}
