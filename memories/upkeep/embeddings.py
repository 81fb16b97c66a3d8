"""The embedding matrix: the stored vectors of a scope as one matrix, and the yardstick that their cosines are read
against.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.database import fetch_binary
from core.turns import giving_way
from inference.embedding import Embedder, ModelUnavailable
from inference.embedding.samples import STATEMENTS
from memories.recall.types import NO_VECTORS, VECTORS_PENDING
from memories.vectors import current_encoder

# halfvec's binary form begins with its length and two unused bytes.
HEADER_BYTES = 4
# Vectors that are read at a time, so that only the matrix itself is large.
BLOCK_ROWS = 500

_yardsticks: dict[str, tuple[np.ndarray, float, float]] = {}


@dataclass(frozen=True)
class EmbeddingMatrix:
    # A row for each memory, all zero where `known` is false.
    vectors: np.ndarray
    known: np.ndarray
    # Of the cosine between two memories that have nothing to do with each other.
    noise_mean: float = 0.0
    noise_spread: float = 1.0
    degraded: tuple[str, ...] = ()

    def of(self, rows: Sequence[int]) -> "EmbeddingMatrix":
        return replace(self, vectors=self.vectors[list(rows)], known=self.known[list(rows)])


def load_meanings(scope_id: int, memory_ids: Sequence[int]) -> EmbeddingMatrix:
    """A long memory is represented by its opening. Without the model, no row is known."""
    known = np.zeros(len(memory_ids), bool)
    try:
        encoder = current_encoder()
        typical, mean, spread = _yardstick(encoder.embedder)
    except ModelUnavailable:
        return EmbeddingMatrix(np.zeros((len(memory_ids), 1), np.float32), known, degraded=(NO_VECTORS,))
    vectors = np.zeros((len(memory_ids), encoder.embedder.dimensions), np.float32)
    for start in giving_way(range(0, len(memory_ids), BLOCK_ROWS)):
        rows = {pk: row for row, pk in enumerate(memory_ids[start : start + BLOCK_ROWS], start)}
        found = fetch_binary(
            "SELECT memory_id, halfvec_send(vector) FROM memories_chunk"
            " WHERE scope_id = %s AND model_id = %s AND position = 0 AND memory_id = ANY(%s::bigint[])",
            [scope_id, encoder.model.pk, list(rows)],
        )
        if places := [rows[pk] for pk, _ in found]:
            block = np.array([np.frombuffer(packed, ">f2", offset=HEADER_BYTES) for _, packed in found], np.float32)
            vectors[places], known[places] = _centred(block, typical), True
    return EmbeddingMatrix(vectors, known, mean, spread, degraded=() if known.all() else (VECTORS_PENDING,))


def _yardstick(embedder: Embedder) -> tuple[np.ndarray, float, float]:
    """The typical statement's vector, and the mean and spread of the cosines between unrelated ones."""
    if embedder.name not in _yardsticks:
        vectors = embedder.embed_passages(STATEMENTS)
        typical = vectors.mean(axis=0)
        centred = _centred(vectors, typical)
        cosines = (centred @ centred.T)[np.triu_indices(len(vectors), 1)]
        _yardsticks[embedder.name] = typical, float(cosines.mean()), float(cosines.std())
    return _yardsticks[embedder.name]


def _centred(vectors: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Without what all statements share, bland ones stop lying close to everything."""
    rest = vectors - typical
    return rest / np.linalg.norm(rest, axis=1, keepdims=True).clip(1e-6)
