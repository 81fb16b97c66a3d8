"""A statement's topic, by logistic regressions over its words. Cheap enough for a write, and for choosing the few pairs
that the judge reads. `python -m benchmarks.fit_topics` makes the weights.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from memories.updates.statements import Statement

WEIGHTS = Path(__file__).with_name("topics.npz")
# In every statement's wording, so that its weight is the intercept.
ALWAYS = ""


@dataclass(frozen=True, eq=False)
class Topic:
    # In log odds: that it says how something stands, as against small talk.
    states: float
    # The likeliest kind of attribute: home, job, diet and so on. Then the probability of each.
    kind: str
    kinds: np.ndarray
    # How rare each of its terms is, from 0 to 1.
    rarity: dict[str, float]
    # Those in which its attribute is usually stated: "live" for a move.
    typical_terms: list[str]


class TopicModel:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = dict(weights)
        self._rows = {word: row for row, word in enumerate(weights["vocabulary"].tolist())}
        self._rarity = dict(zip(weights["terms"].tolist(), weights["rarity"].tolist(), strict=True))
        self._common = frozenset(weights["common"].tolist())

    def is_common(self, term: str) -> bool:
        """Whether people write it in lower case, as they do no name."""
        return term in self._common

    def topic(self, statement: Statement) -> Topic:
        rows = sorted(self._rows[word] for word in {ALWAYS, *statement.wording()} if word in self._rows)
        logits = self._weights["words"][rows].sum(axis=0, dtype=float)
        odds = np.exp(logits[1:] - logits[1:].max())
        return Topic(
            states=logits[0],
            kind=str(self._weights["kinds"][odds.argmax()]),
            kinds=odds / odds.sum(),
            rarity={term: self._rarity.get(term, 1.0) for term in statement.terms},
            typical_terms=str(self._weights["typical_terms"][odds.argmax()]).split(),
        )


@cache
def fitted() -> TopicModel:
    with np.load(WEIGHTS) as weights:
        return TopicModel(weights)
