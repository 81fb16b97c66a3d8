"""Vectors for recombined texts, mixed from the real model's vectors of their sentences and speakers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.speed.texts import Material, Text, named
from core.text import digest
from inference.embedding import Embedder

# Of the spread of real sentences, and in the same directions.
NOISE = 0.35
_STAND_INS = ("Alex", "Sam")
_REMARK = "I went there last week with a friend, and we talked for a long time about what to do next."


class Mixer:
    def __init__(self, material: Material, embedder: Embedder, largest_size: int, cache_folder: Path) -> None:
        passages = [f"{_STAND_INS[0]}: {named(sentence, _STAND_INS)}" for sentence in material.sentences]
        real = _embedded(embedder, passages, cache_folder)
        self._centre = real.mean(axis=0)
        self._sentences = real - self._centre
        self._weights = np.sqrt([len(sentence) for sentence in material.sentences]).astype(np.float32)
        _, spreads, directions = np.linalg.svd(self._sentences, full_matrices=False)
        self._noise = NOISE * spreads[:, None] * directions / len(real) ** 0.5
        names = [name for pair in material.pairs(largest_size) for name in pair]
        spoken = embedder.embed_passages([f"{name}: {_REMARK}" for name in [_STAND_INS[0], *names]])
        self._speakers = dict(zip(names, spoken[1:] - spoken[0], strict=True))

    def mix(self, texts: Sequence[Text], seed: int) -> np.ndarray:
        rows = np.random.default_rng(seed).standard_normal((len(texts), len(self._noise)), np.float32) @ self._noise
        for row, text in zip(rows, texts, strict=True):
            weights = self._weights[text.sentences]
            # Not the mean, which would pull long texts to the centre.
            row += weights @ self._sentences[text.sentences] / (weights @ weights) ** 0.5
            row += self._speakers.get(text.speaker, 0)
        rows += self._centre
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float16)


def _embedded(embedder: Embedder, passages: list[str], cache_folder: Path) -> np.ndarray:
    path = cache_folder / f"sentences-{digest(embedder.name, *passages)[:12]}.npy"
    if not path.exists():
        distinct = {passage: place for place, passage in enumerate(dict.fromkeys(passages))}
        partial = path.with_suffix(".partial.npy")
        np.save(partial, embedder.embed_passages(list(distinct))[[distinct[passage] for passage in passages]])
        partial.rename(path)
    return np.load(path)
