"""Emotion: a memory's label, valence and arousal, estimated locally where the caller gives none."""

from memories.emotion.estimate import NEUTRAL, Estimate, estimate, fill, refill

__all__ = ["NEUTRAL", "Estimate", "estimate", "fill", "refill"]
