"""Clustering: which memories belong together, by their tags, their meaning and their words. Pure."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from core.turns import giving_way
from language.masking import masking
from language.terms import count_terms
from memories.models import Memory
from memories.upkeep.embeddings import EmbeddingMatrix
from memories.upkeep.extracts import READ_CHARS

# A summary of more would be no summary. A larger subject gets several.
MOST_MEMBERS = 50
# Cosines are computed for this many rows at a time.
BLOCK_ROWS = 64
# Two memories are related from a score of 1. Meaning alone gets there at five spreads above the model's noise; the
# same tags go a little over half the way, so that a tag on everything does not merge everything.
PER_SPREAD, PER_TAGS, PER_WORDS = 0.2, 0.55, 1.6
# Where a vector is missing, the same tags need a word in common besides.
PER_TAGS_ALONE, PER_WORDS_ALONE = 0.85, 2.0
# The vectors of a word or two all lie close together, so they count as missing.
FEWEST_TERMS = 3


class Overlap:
    """Cosines between sets of labels, in which a rare label counts for more."""

    def __init__(self, labels: Sequence[Collection[str]]) -> None:
        holders = defaultdict(list)
        for row, own in enumerate(labels):
            for label in own:
                holders[label].append(row)
        self._labels = labels
        self._holders = {label: np.array(rows) for label, rows in holders.items() if len(rows) > 1}
        self._squares = {label: math.log(2 + len(labels) / len(rows)) ** 2 for label, rows in holders.items()}
        self._norms = np.sqrt([sum(map(self._squares.__getitem__, own)) or 1 for own in labels], dtype=np.float32)

    def with_later(self, row: int) -> np.ndarray:
        """Of one row with itself and all after it."""
        products = np.zeros(len(self._labels), np.float32)
        for label in self._labels[row]:
            if label in self._holders:
                products[self._holders[label]] += self._squares[label]
        return products[row:] / (self._norms[row:] * self._norms[row])

    def among(self, rows: np.ndarray) -> np.ndarray:
        columns: dict[str, int] = {}
        places = [[columns.setdefault(label, len(columns)) for label in self._labels[row]] for row in rows]
        held = np.zeros((len(rows), len(columns)), np.float32)
        for index, own in enumerate(places):
            held[index, own] = 1 / self._norms[rows[index]]
        return (held * np.array([self._squares[label] for label in columns], np.float32)) @ held.T


@masking()
def find_clusters(memories: Sequence[Memory], meanings: EmbeddingMatrix, fewest: int) -> list[list[Memory]]:
    """Each memory in turn gathers the later ones that are related to it and, on average, to those gathered."""
    tags = Overlap([sorted({tag.casefold() for tag in memory.tags}) for memory in memories])
    terms = [list(count_terms(f"{memory.title}\n{memory.content[:READ_CHARS]}")) for memory in giving_way(memories)]
    words = Overlap(terms)
    vectors, known = meanings.vectors, meanings.known & np.array([len(each) >= FEWEST_TERMS for each in terms], bool)
    free = np.ones(len(memories), bool)
    clusters = []
    for start in range(0, len(memories), BLOCK_ROWS):
        seeds = start + np.flatnonzero(free[start : start + BLOCK_ROWS])
        for seed, cosines in giving_way(zip(seeds.tolist(), vectors[seeds] @ vectors[start:].T, strict=True)):
            if not free[seed]:
                continue
            both = known[seed:] & known[seed]
            scores = _score(meanings, both, cosines[seed - start :], tags.with_later(seed), words.with_later(seed))
            near = 1 + np.flatnonzero((scores[1:] >= 1) & free[seed + 1 :])
            if len(near) + 1 < fewest:
                continue
            rows = np.append(seed, seed + near[np.argsort(-scores[near], kind="stable")[: MOST_MEMBERS - 1]])
            both = np.outer(known[rows], known[rows])
            mutual = _score(meanings, both, vectors[rows] @ vectors[rows].T, tags.among(rows), words.among(rows))
            if len(members := rows[_cohesive(mutual)]) >= fewest:
                free[members] = False
                clusters.append([memories[row] for row in sorted(members)])
    return clusters


def _score(
    meanings: EmbeddingMatrix, embedded: np.ndarray, cosines: np.ndarray, tags: np.ndarray, words: np.ndarray
) -> np.ndarray:
    spreads = (cosines - meanings.noise_mean) / meanings.noise_spread
    return np.where(
        embedded,
        PER_SPREAD * spreads + PER_TAGS * tags + PER_WORDS * words,
        PER_TAGS_ALONE * tags + PER_WORDS_ALONE * words,
    )


def _cohesive(scores: np.ndarray) -> list[int]:
    gathered, totals = [0], scores[0].copy()
    for index in range(1, len(scores)):
        if totals[index] >= len(gathered):
            gathered.append(index)
            totals += scores[index]
    return gathered
