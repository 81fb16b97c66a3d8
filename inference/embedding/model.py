"""A loaded embedding model or cross-encoder, whichever runtime it is on, and its calibration."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from core.metrics import EMBEDDING
from inference.embedding import cache, chunks, concurrency
from inference.embedding.errors import ModelUnavailable, describe, unavailable
from inference.embedding.tuning import tuning_for

# A query and a passage.
Pair = tuple[str, str]

# Python's strings can hold halves of surrogate pairs, which tokenizers refuse.
_SURROGATE = re.compile("[\ud800-\udfff]")

# However much a caller reserves, a chunk needs room for a few words.
MIN_ROOM_TOKENS = 8


class Runtime(Protocol):
    # It neither truncates nor pads.
    tokenizer: Tokenizer

    def encode(self, texts: list[str], prompt: str, *, query: bool) -> np.ndarray: ...

    def score(self, pairs: list[Pair]) -> np.ndarray: ...


class Model:
    """Threads may share one."""

    def __init__(self, name: str, profile: cache.Profile, runtime: Runtime) -> None:
        self.name = name
        self.profile = profile
        self.runtime = profile.runtime
        self._tokenizer = runtime.tokenizer
        # PyTorch spreads each batch over the cores by itself.
        self._side_by_side = profile.runtime != "torch"

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            yield
        except ModelUnavailable:
            raise
        except Exception as error:  # The runtimes' errors have no narrower base in common.
            raise unavailable(self.name, f"running it failed ({describe(error)})") from error

    def _finite(self, output: np.ndarray) -> np.ndarray:
        if not np.isfinite(output).all():
            raise unavailable(self.name, "it returned values that are not numbers")
        return output.astype(np.float32, copy=False)


def _well_formed(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


@dataclass(frozen=True)
class Calibration:
    typical_query: list[float]
    # Of the product between a query's `topic` and a passage that has nothing to do with it.
    topic_noise_mean: float
    topic_noise_spread: float

    @classmethod
    def measure(cls, queries: np.ndarray, unrelated_passages: np.ndarray) -> "Calibration":
        typical = queries.mean(axis=0).astype(float)
        noise = np.array([_without(query, typical) for query in queries]) @ unrelated_passages.T
        return cls(typical.tolist(), float(noise.mean()), float(noise.std()))

    def topic(self, query: np.ndarray) -> np.ndarray:
        """Ranks worse than `Embedder.for_ranking`, but says far better whether a passage is related at all."""
        return _without(query, self.typical)

    @cached_property
    def typical(self) -> np.ndarray:
        return np.array(self.typical_query)

    def above_noise(self, product: float) -> float:
        """A passage's product with a `topic`, in spreads of the noise."""
        return (product - self.topic_noise_mean) / self.topic_noise_spread


def _without(vector: np.ndarray, other: np.ndarray) -> np.ndarray:
    direction = other / np.linalg.norm(other)
    rest = vector - (vector @ direction) * direction
    return rest / (np.linalg.norm(rest) or 1)


class Embedder(Model):
    """A query runs on its caller's thread, so it never queues behind a bulk call."""

    def __init__(self, name: str, profile: cache.Profile, runtime: Runtime) -> None:
        super().__init__(name, profile, runtime)
        self.dimensions = profile.dimensions
        self.tuning = tuning_for(name)
        # The cosine between a query and a passage that have nothing to do with each other.
        self.noise_mean = profile.noise_mean
        self.noise_spread = profile.noise_spread
        self._encode = runtime.encode
        self._batchers = {
            query: concurrency.MicroBatcher(partial(self._run, query=query, bulk=False)) for query in (True, False)
        }
        self._overhead_tokens = len(self._tokenizer.encode(profile.passage_prompt))

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration(**self.profile.calibration)

    def for_ranking(self, query: np.ndarray) -> np.ndarray:
        return query - self.tuning.share_removed * self.calibration.typical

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
        return chunks.split(text, self._token_starts, room, self.tuning.chunk_tokens)

    def _token_starts(self, text: str) -> list[int]:
        # Unlike encode, encode_batch lets other threads run meanwhile.
        [encoding] = self._tokenizer.encode_batch([_well_formed(text)], add_special_tokens=False)
        return [start for start, _ in encoding.offsets]

    def _embed(self, texts: Sequence[str], *, query: bool) -> np.ndarray:
        if isinstance(texts, str):
            raise TypeError("Pass a list of texts, not one string.")
        if not texts:
            return np.empty((0, self.dimensions), np.float32)
        spaced = query and self.tuning.spaces_queries
        texts = [" " * (spaced and text[:1].islower()) + _well_formed(text) for text in texts]
        with EMBEDDING.labels("query" if query else "passage").time(), self._running():
            rows = self._batchers[query](texts[0]) if len(texts) == 1 else self._run(texts, query=query, bulk=True)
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
        return concurrency.run(encode, texts, tokens, side_by_side=bulk and self._side_by_side)


class PairClassifier(Model):
    def __init__(self, name: str, profile: cache.Profile, runtime: Runtime) -> None:
        super().__init__(name, profile, runtime)
        self._score = runtime.score

    def logits(self, pairs: Sequence[Pair]) -> np.ndarray:
        """A row for each of at least one pair of texts, which are cut off at the model's window."""
        pairs = [(_well_formed(first), _well_formed(second)) for first, second in pairs]
        with self._running():
            tokens = [len(encoding) for encoding in self._tokenizer.encode_batch_fast(pairs)]
            rows = concurrency.run(self._score, pairs, tokens, side_by_side=self._side_by_side)
        return self._finite(rows).reshape(len(pairs), -1)


class Reranker(PairClassifier):
    @property
    def score_range(self) -> float:
        """How far an answer scores above an unrelated text, which puts any model's scores on one scale."""
        return self.profile.score_range

    def score(self, pairs: Sequence[Pair]) -> np.ndarray:
        """A logit for each query and passage: the higher, the better it answers."""
        return self.logits(pairs).ravel() if pairs else np.empty(0, np.float32)


KINDS: dict[cache.Kind, type[Embedder | PairClassifier]] = {
    "embedder": Embedder,
    "reranker": Reranker,
    "judge": PairClassifier,
}
