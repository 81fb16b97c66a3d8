"""The judge: a small cross-encoder that classifies sentences for sleep. It is no LLM, and writes nothing.

It is a public NLI model with an adapter of ours, which `python -m benchmarks.fit_judge` makes. After a new fit, raise
`RULES_VERSION` and the versions of the stages that ask it. Each function raises ModelUnavailable.
"""

from collections.abc import Sequence

import numpy as np
from django.conf import settings

from inference import embedding
from inference.embedding.model import Pair, PairClassifier

PROFILE_LABELS = ("none", "health", "instruction", "identity", "people", "preference")
# The model's outputs.
CHANGES, SUPPORTS, PROFILE = 0, 1, slice(2, 2 + len(PROFILE_LABELS))


def load() -> PairClassifier:
    return embedding.load_judge(settings.JUDGE_MODEL)


def changes(pairs: Sequence[Pair]) -> list[float]:
    """For each earlier and later statement, the probability that the later puts the earlier out of date."""
    return _sigmoid(_logits(pairs)[:, CHANGES])


def supports(pairs: Sequence[Pair]) -> list[float]:
    """For each text and claim, the probability that the text asserts it, and that it is worth keeping."""
    return _sigmoid(_logits(pairs)[:, SUPPORTS])


def profile_chances(clauses: Sequence[str]) -> list[dict[str, float]]:
    """For each clause of a user's, the probability of each label."""
    odds = np.exp(_logits([(clause, "") for clause in clauses])[:, PROFILE])
    return [dict(zip(PROFILE_LABELS, (row / row.sum()).tolist(), strict=True)) for row in odds]


def _logits(pairs: Sequence[Pair]) -> np.ndarray:
    if not pairs:
        return np.empty((0, PROFILE.stop))
    return load().logits(pairs)


def _sigmoid(logits: np.ndarray) -> list[float]:
    return (1 / (1 + np.exp(-logits.astype(float)))).tolist()
