"""Stage 7: one score from the signals. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memories.recall.asking import Signal
from memories.recall.context import Candidate
from memories.recall.signals import Values

# Printed by benchmarks/fit_weights.py.
WEIGHTS = {
    "keywords": 0.05,
    "meaning": 0.12,
    "window": 0.18,
    "nearby": 0.25,
    "reply": 0.13,
    "session": 0.32,
    "length": 0.24,
    "statement": 0.06,
    "specific": 0.07,
    "speaker": 0.15,
    "date": 0.26,
    "speaks_of": 0.09,
    "time_word": 0.10,
    # Not fitted, as conversations hold too few. Enough that the one memory with the exact id beats close ones without.
    "exact": 0.5,
    # Not fitted either: small enough to decide only between near ties.
    "activation": 0.07,
    "in_mind": 0.15,
    "priority": 0.08,
    "confidence": 0.08,
    # Its value is a part of the way up to the weakest direct match, so any weight under 1 stays below that.
    "lexicon": 0.9,
}
MEANINGS = {
    "keywords": "It holds the query's words",
    "meaning": "It is close to the query in meaning",
    "window": "It and the turns around it hold the query's words",
    "nearby": "It and the turns around it match",
    "reply": "It matches, or follows a question that does",
    "session": "Its session holds a good match",
    "length": "It is long enough to say something",
    "statement": "It is no question",
    "specific": "It holds a name or a number",
    "speaker": "The query names who said it, or whom it is about",
    "date": "It is from the time that the query names",
    "speaks_of": "It speaks of the time that the query names",
    "time_word": "It mentions a time, above all where the query asks when",
    "exact": "It holds an identifier from the query",
    "activation": "It is recent, or often used",
    "in_mind": "It shares words with working memory",
    "priority": "Its priority",
    "confidence": "Its confidence",
    "lexicon": "It holds a word that the lexicon links to the query's",
    "rerank": "A model that read it with the query takes it for an answer",
}
# An archived memory must score this share of the best one to be returned. As mere filler it would be restored too.
ARCHIVED_SHARE = 0.45
# The score of a perfect match with no name, date or identifier. Those lift the best without making the rest worse.
FULL_MATCH = 1.3


@dataclass(frozen=True)
class Ranked:
    id: int
    score: float
    signals: dict[str, Signal]


def total(values: Values) -> np.ndarray:
    return np.sum([WEIGHTS[name] * column for name, column in values.items()], axis=0)


def rank(candidates: Sequence[Candidate], values: Values, count: int, archived_share: float) -> list[Ranked]:
    """The best eligible candidates. Of equals, the newer comes first."""
    scores = total(values).tolist()
    rows = [row for row, candidate in enumerate(candidates) if candidate.eligible]
    floor = archived_share * min(max((scores[row] for row in rows), default=0), FULL_MATCH)
    rows = [row for row in rows if scores[row] >= floor or not candidates[row].is_archived]
    rows.sort(key=lambda row: (scores[row], candidates[row].occurred_at, candidates[row].id), reverse=True)
    return [
        Ranked(
            candidates[row].id,
            round(scores[row], 6),
            {name: signal(float(column[row]), WEIGHTS[name]) for name, column in values.items()},
        )
        for row in rows[:count]
    ]


def signal(value: float, weight: float) -> Signal:
    return Signal(round(value, 6), weight, round(value * weight, 6))
