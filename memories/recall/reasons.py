"""Explanations: the sentence that is true of one signal's part of one memory's score. Pure, and only on request.

A signal's own sentence serves unless it is listed in `_BY_CASE`. Those measure different things for different memories:
one that stands alone has no turns around it, so its own meaning, its words or a constant stands in for them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from memories.recall.candidates import Candidate
from memories.recall.conversations import named_speakers
from memories.recall.signals import FULL_NOTE_LENGTH, SIGNALS, Pool, Values, match_of

WORDS = SIGNALS["keywords"].meaning
EVERY_NOTE = "Every note gets this, so that notes and turns of a conversation compare"
SHORT = "It is short, so it gets only a part of what length earns"
# From here on, a value counts as high.
HIGH = 0.5
# A part is credited to the turn alone, or to those around it alone, where this much of it comes from there.
MOSTLY = 0.8


@dataclass(frozen=True)
class _Case:
    """One candidate among the others."""

    pool: Pool
    values: Values
    row: int

    @property
    def candidate(self) -> Candidate:
        return self.pool.candidates[self.row]

    @property
    def is_alone(self) -> bool:
        return bool(self.pool.windows.alone[self.row])

    @property
    def matches(self) -> np.ndarray:
        return match_of(self.values)

    def value(self, name: str) -> float:
        return float(self.values[name][self.row])


def reason_for(name: str, pool: Pool, values: Values, row: int) -> str:
    """For a part that is not zero."""
    by_case = _BY_CASE.get(name)
    return (by_case and by_case(_Case(pool, values, row))) or SIGNALS[name].meaning


def _meaning(case: _Case) -> str:
    if case.pool.vector is None or case.candidate.cosine is None:
        return WORDS
    if case.value("meaning") >= HIGH:
        return SIGNALS["meaning"].meaning
    return "It is further from the query in meaning, which earns less"


def _own_match(case: _Case) -> str:
    by_meaning = _meaning(case)
    if by_meaning == WORDS or not case.value("keywords"):
        return by_meaning
    return "Its meaning and its words, taken together"


def _window(case: _Case) -> str | None:
    if not case.value("keywords"):
        return "The turns around it hold words of the query"
    keywords = case.values["keywords"]
    return None if case.pool.windows.summed(keywords)[case.row] > keywords[case.row] else WORDS


def _nearby(case: _Case) -> str | None:
    own, summed = case.matches[case.row], case.pool.windows.summed(case.matches)[case.row]
    if own >= MOSTLY * summed:
        return _own_match(case)
    return "How well the turns around it match" if own <= (1 - MOSTLY) * summed else None


def _reply(case: _Case) -> str | None:
    if case.is_alone:
        return _meaning(case)
    return None if case.value("reply") > case.matches[case.row] else _own_match(case)


def _session(case: _Case) -> str | None:
    if case.is_alone:
        return _meaning(case)
    return None if case.value("session") > case.matches[case.row] else _own_match(case)


def _length(case: _Case) -> str | None:
    if case.is_alone:
        return EVERY_NOTE if case.candidate.length >= FULL_NOTE_LENGTH else SHORT
    return None if case.value("length") >= HIGH else SHORT


def _statement(case: _Case) -> str | None:
    if case.is_alone:
        return EVERY_NOTE
    return "It tells something on the way to its question" if case.candidate.is_question else None


def _speaker(case: _Case) -> str | None:
    named = named_speakers(case.pool.query.text, {each.speaker for each in case.pool.candidates if each.speaker})
    return None if case.candidate.speaker in named else "It mentions a speaker whose name is a word of the query"


def _answered(case: _Case) -> str | None:
    is_vouched = not case.candidate.is_answer and case.value("answered") > case.matches[case.row]
    return None if is_vouched else _own_match(case)


def _exact(case: _Case) -> str | None:
    if case.candidate.id in case.pool.literal_matches:
        return "It holds the query letter for letter"
    if case.pool.query.is_only_about_days and case.value("date") == 1:
        return SIGNALS["date"].meaning
    return None


# Each gives None where the signal's own sentence is true.
_BY_CASE: dict[str, Callable[[_Case], str | None]] = {
    "meaning": _meaning,
    "window": _window,
    "nearby": _nearby,
    "reply": _reply,
    "session": _session,
    "length": _length,
    "statement": _statement,
    "specific": lambda case: EVERY_NOTE if case.is_alone else None,
    "speaker": _speaker,
    "date": lambda case: (
        "It is from just before or after the time that the query names" if case.value("date") < 1 else None
    ),
    "time_word": lambda case: "It mentions a time, and the query asks when" if case.pool.query.asks_when else None,
    "answered": _answered,
    "exact": _exact,
    "priority": lambda case: "Its priority is low" if case.value("priority") < 0 else None,
    "confidence": lambda case: "Its confidence is below the usual" if case.value("confidence") < 0 else None,
}
