"""Date extraction. When a change took place, where its clause says: "moved in 2019", "has worked there since March"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from facts.extraction.episodes import Episode
from facts.statements import Statement
from language import sentences
from language.periods import find_periods

_CHANGE = re.compile(
    r"\b(moved|relocated|emigrated|settled|joined|started|began|became|hired|promoted|switched|left|quit|resigned"
    r"|retired|stopped|fired|laid off|married|adopted|bought|sold|upgraded|updated|downgraded|bumped|migrated|deployed"
    r"|renamed|replaced|changed|dropped|took (up|over)|gave up|since)\b",
    re.I,
)
# After these a date is a goal or an end, and not the time of the change.
_NO_START = re.compile(r"\b(to|until|till|by|for|before|as of|up to|born( in| on)?) (the )?\Z", re.I)
_BOUND = re.compile(r"(until|till|by|before|up to|prior to|no later) ", re.I)
_CLAUSE_BREAK = re.compile(r"(?<=;)\s+|,? (?:and|but|because|while|then) ")
_MOST_CLAUSE_CHARS = 1_000


def dated(statements: Sequence[Statement], clause: str, episode: Episode) -> list[Statement]:
    start = _start(clause, statements, episode) if statements else None
    return [replace(each, valid_from=start) for each in statements]


def dated_by_value(statements: Sequence[Statement], episode: Episode) -> Iterator[Statement]:
    """For statements that cite no clause. It is the one that holds the value, if only one does."""
    said = sentences.split(episode.text) if statements else []
    clauses = [clause for sentence in said for clause in _CLAUSE_BREAK.split(sentence)]
    for statement in statements:
        holding = [clause for clause in clauses if statement.value in clause]
        yield from dated([statement], holding[0], episode) if len(holding) == 1 else [statement]


def _start(clause: str, statements: Sequence[Statement], episode: Episode) -> datetime | None:
    if len(clause) > _MOST_CLAUSE_CHARS or not _CHANGE.search(clause):
        return None
    said_at = episode.occurred_at
    periods = find_periods(clause, said_at, episode.zone)
    if len(periods) != 1:
        return None
    [period] = periods
    names = [name for each in statements for name in (each.entity, each.value)]
    is_part_of_name = any(name in period.text or period.text in name for name in names if len(name) > 3)
    if is_part_of_name or _BOUND.match(period.text) or _NO_START.search(clause[: period.span[0]]):
        return None
    start = period.start
    if period.text.lower().endswith(("ago", "back")) and not period.text.lower().startswith("since"):
        # Such a period reaches equally far to both sides of the day that is meant.
        start += timedelta(days=(period.end - period.start).days // 2)
    # Of the day itself the memory's own time says more.
    is_earlier_day = start.astimezone(episode.zone).date() < said_at.astimezone(episode.zone).date()
    return start if is_earlier_day and start.year > 1000 else None
