"""The change classifier: logistic regressions over a statement's words, then a small network over a pair's features.

`python -m benchmarks.fit_changes` makes its weights.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from inference.embedding import Embedder
from memories.updates import features
from memories.updates.features import Meaning, Scored
from memories.updates.statements import Statement

WEIGHTS = Path(__file__).with_name("weights.npz")
# In every statement's wording, so that its weight is the intercept.
ALWAYS = ""
# Of the log odds by words and of those by meaning. More than half each, as they partly know different things.
SHARE = 0.65


class Classifier:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = dict(weights)
        self._rows = {word: row for row, word in enumerate(weights["vocabulary"].tolist())}
        self._rarity = dict(zip(weights["terms"].tolist(), weights["rarity"].tolist(), strict=True))

    def score(self, statement: Statement) -> Scored:
        rows = sorted(self._rows[word] for word in {ALWAYS, *statement.wording()} if word in self._rows)
        changes, states, *kinds = self.weights["words"][rows].sum(axis=0, dtype=float)
        rarity = {term: self._rarity.get(term, 1.0) for term in statement.terms}
        return Scored(statement, changes, states, features.softmax(np.array(kinds)), rarity)

    def rescore(self, scored: Scored, meaning: Meaning) -> Scored:
        """By its meaning as well, which also covers the words that were never seen."""
        changes, states, *kinds = np.append(1, meaning.samples) @ self.weights["meanings"]
        return replace(
            scored,
            changes=SHARE * (scored.changes + changes),
            states=SHARE * (scored.states + states),
            kinds=features.softmax(SHARE * (np.log(scored.kinds + 1e-9) + kinds)),
        )

    def kind_of(self, scored: Scored) -> str:
        return str(self.weights["kinds"][scored.kinds.argmax()])

    def typical_terms(self, scored: Scored) -> list[str]:
        """Those in which its attribute is usually stated: "live" for a move."""
        return str(self.weights["typical_terms"][scored.kinds.argmax()]).split()

    def probabilities(self, network: str, rows: Sequence[Sequence[float]], *, capped: bool = True) -> np.ndarray:
        """`network` is "plain" for rows of `features.of_words`, and "full" where `features.of_meaning` follows."""
        if not len(rows):
            return np.empty(0)
        hidden, bias, output, offset = (self.weights[f"{network}_{part}"] for part in ("in", "bias", "out", "offset"))
        table = np.array(rows, float)
        logits = np.maximum(table[:, 1:] @ hidden + bias, 0) @ output + offset
        return (table[:, 0] if capped else 1) / (1 + np.exp(-logits.clip(-30, 30)))


@cache
def fitted() -> Classifier:
    with np.load(WEIGHTS) as weights:
        return Classifier(weights)


class Meanings:
    """Embeds statements, each once. The descriptions of the kinds, which are unrelated, set the scale of closeness."""

    def __init__(self, embedder: Embedder, descriptions: np.ndarray, samples: np.ndarray) -> None:
        self._embedder, self._calibration = embedder, embedder.calibration
        key = (embedder.name, embedder.profile.weights, descriptions.tobytes() + samples.tobytes())
        if key not in _described:
            vectors = embedder.embed_queries([*descriptions.ravel().tolist(), *samples.tolist()])
            _described[key] = np.array([self._calibration.topic(vector) for vector in vectors])
        topics, examples = np.split(_described[key], [descriptions.size])
        self._usual = examples.mean(axis=0)
        self._samples = _unit(examples - self._usual)
        self._samples /= (self._samples @ self._samples.T)[np.triu_indices(len(samples), 1)].std()
        self._centre = topics.mean(axis=0)
        parts = _unit(topics - self._centre)
        kinds = np.arange(len(parts)) // descriptions.shape[1]
        self._scale = (parts @ parts.T)[kinds[:, None] != kinds].std() ** -0.5
        self._kinds = _unit(parts.reshape(*descriptions.shape, -1).mean(axis=1)) * self._scale
        self.vectors: dict[str, np.ndarray] = {}

    def embed(self, statements: Sequence[Statement]) -> None:
        texts = list(dict.fromkeys(each.text for each in statements if each.text not in self.vectors))
        self.vectors |= zip(texts, self._embedder.embed_queries(texts), strict=True)

    def of(self, statement: Statement) -> Meaning:
        own = self._calibration.topic(self.vectors[statement.text])
        topic = _unit(own - self._centre) * self._scale
        return Meaning(topic, self._kinds @ topic, self._samples @ _unit(own - self._usual))


_described: dict[tuple[str, str, bytes], np.ndarray] = {}


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
