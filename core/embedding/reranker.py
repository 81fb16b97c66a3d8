"""A loaded cross-encoder, whichever runtime it is on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.embedding import cache, lanes
from core.embedding.model import Model, Pair, Runtime, well_formed


class Reranker(Model):
    def __init__(self, name: str, entry: Path, profile: cache.Profile, runtime: Runtime) -> None:
        super().__init__(name, entry, profile)
        # How far an answer scores above an unrelated text, which puts any model's scores on one scale.
        self.score_range = profile.score_range
        self._score = runtime.score

    def score(self, pairs: Sequence[Pair]) -> np.ndarray:
        """A logit for each query and passage: the higher, the better it answers. Cut off at the model's window."""
        if not pairs:
            return np.empty(0, np.float32)
        pairs = [(well_formed(query), well_formed(passage)) for query, passage in pairs]
        with self._running():
            tokens = [len(encoding) for encoding in self._tokenizer.encode_batch_fast(pairs)]
            return self._finite(lanes.run(self._score, pairs, tokens, side_by_side=self._side_by_side)).ravel()
