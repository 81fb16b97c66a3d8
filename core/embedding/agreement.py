"""How closely an export agrees with its original, on the sample on which it does worst."""

from typing import Any

import numpy as np

from core.embedding import samples
from core.embedding.embedder import Embedder
from core.embedding.reranker import Reranker

# The largest error on any text, as a share of the distance between related and unrelated texts. A share, because
# some models put all texts within 0.3 of each other, and a fixed cosine would let nearly anything pass for them.
TOLERATED_ERROR = 0.05
# The same for a score, whose error grows with the noise where a cosine's grows with its square.
TOLERATED_SCORE_ERROR = 0.1


class Check:
    def __init__(self, original: Embedder | Reranker) -> None:
        self._expected = _outputs(original, alone=False)
        if isinstance(original, Reranker):
            self.measure, self.needed = "closeness", 1 - TOLERATED_SCORE_ERROR
        else:
            distance = 1 - float(np.median(self._expected @ self._expected.T))
            self.measure, self.needed = "cosine", 1 - TOLERATED_ERROR * distance

    def lowest(self, exported: Embedder | Reranker) -> float:
        """Each sample is tried alone and in a padded batch."""
        found = np.array([_outputs(exported, alone=alone) for alone in (False, True)])
        if isinstance(exported, Reranker):
            return float(1 - np.abs(found - self._expected).max() / np.ptp(self._expected))
        return float((found * self._expected).sum(axis=-1).min())


def _outputs(model: Embedder | Reranker, *, alone: bool) -> np.ndarray:
    def batches(items: list[Any]) -> list[list[Any]]:
        return [[item] for item in items] if alone else [items]

    if isinstance(model, Reranker):
        return np.concatenate([model.score(batch) for batch in batches(samples.VARIED_PAIRS)])
    passages = [model.embed_passages(batch) for batch in batches(samples.VARIED)]
    return np.concatenate([*passages, model.embed_queries(samples.VARIED[:1])])
