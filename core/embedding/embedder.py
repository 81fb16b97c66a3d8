"""A loaded model, whichever runtime it is on."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from core.embedding import cache, chunks, lanes
from core.embedding.calibration import Calibration
from core.embedding.model import Model, Runtime, well_formed
from core.measures import EMBEDDING

# However much a caller reserves, a chunk needs room for a few words.
MIN_ROOM_TOKENS = 8


class Embedder(Model):
    """A query runs on its caller's thread, so it never queues behind a bulk call."""

    def __init__(self, name: str, entry: Path, profile: cache.Profile, runtime: Runtime) -> None:
        super().__init__(name, entry, profile)
        self.dimensions = profile.dimensions
        # The cosine between a query and a passage that have nothing to do with each other.
        self.noise_mean = profile.noise_mean
        self.noise_spread = profile.noise_spread
        self._encode = runtime.encode
        self._gatherers = {
            query: lanes.Gatherer(partial(self._run, query=query, bulk=False)) for query in (True, False)
        }
        self._overhead_tokens = len(self._tokenizer.encode(profile.passage_prompt))

    @property
    def calibration(self) -> Calibration:
        return Calibration(**self.profile.calibration)

    def embed_queries(self, texts: Sequence[str]) -> np.ndarray:
        """One float32 row of unit length per text, in order. What exceeds the model's window is left out."""
        return self._embed(texts, query=True)

    def embed_passages(self, texts: Sequence[str]) -> np.ndarray:
        """As embed_queries, for what is searched. Pass a long text through `split` first."""
        return self._embed(texts, query=False)

    def count_tokens(self, text: str) -> int:
        return len(self._token_starts(text))

    def split(self, text: str, *, reserve: int = 0) -> list[str]:
        """Slices that cover the text, each of which fits the model's window with `reserve` tokens to spare."""
        room = max(self.profile.window_tokens - self._overhead_tokens - reserve, MIN_ROOM_TOKENS)
        return chunks.split(text, self._token_starts, room)

    def _token_starts(self, text: str) -> list[int]:
        # Unlike encode, encode_batch lets other threads run meanwhile.
        [encoding] = self._tokenizer.encode_batch([well_formed(text)], add_special_tokens=False)
        return [start for start, _ in encoding.offsets]

    def _embed(self, texts: Sequence[str], *, query: bool) -> np.ndarray:
        if isinstance(texts, str):
            raise TypeError("Pass a list of texts, not one string.")
        if not texts:
            return np.empty((0, self.dimensions), np.float32)
        texts = [well_formed(text) for text in texts]
        with EMBEDDING.labels("query" if query else "passage").time(), self._running():
            rows = self._gatherers[query](texts[0]) if len(texts) == 1 else self._run(texts, query=query, bulk=True)
        vectors = self._finite(rows)
        # A model without special tokens has nothing to say about an empty text, and zero has no cosine.
        vectors[~vectors.any(axis=1)] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _run(self, texts: list[str], *, query: bool, bulk: bool) -> np.ndarray:
        prompt = self.profile.query_prompt if query else self.profile.passage_prompt
        encode = partial(self._encode, prompt=prompt, query=query)
        if len(texts) == 1:
            return encode(texts)
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        tokens = [len(encoding) + self._overhead_tokens for encoding in encodings]
        return lanes.run(encode, texts, tokens, side_by_side=bulk and self._side_by_side)
