"""Ordering what matches by words and by meaning. Facts and procedures share it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memories.recall.nearest import Probe
from memories.vectors import literal

# The best match by words gains as much as standing this many spreads of the model's noise closer in meaning.
WORDS_WEIGHT = 3.0


@dataclass(frozen=True)
class Candidate:
    id: int
    words: float
    meaning: float | None
    topic: float | None


def vector_params(probe: Probe | None) -> dict[str, object]:
    if probe is None:
        return dict.fromkeys(["model", "vector", "topic"])
    return probe.params | {"topic": literal(probe.encoder.embedder.calibration.topic(probe.vector))}


def heights(candidates: Sequence[Candidate], probe: Probe | None) -> dict[int, float]:
    """How far each stands above the model's noise on the query's topic, whether or not they share a word."""
    if probe is None:
        return {}
    above_noise = probe.encoder.embedder.calibration.above_noise
    return {each.id: above_noise(each.topic) for each in candidates if each.topic is not None}


def rank(candidates: Sequence[Candidate], probe: Probe | None) -> list[int]:
    most_words = max((each.words for each in candidates), default=0) or 1
    meanings = [each.meaning for each in candidates if each.meaning is not None]
    typical = float(np.median(meanings)) if meanings else 0.0
    spread = probe.encoder.embedder.noise_spread if probe else 1.0

    def score(each: Candidate) -> tuple[float, int]:
        closer = 0.0 if each.meaning is None else (each.meaning - typical) / spread
        return WORDS_WEIGHT * each.words / most_words + closer, each.id

    return [each.id for each in sorted(candidates, key=score, reverse=True)]
