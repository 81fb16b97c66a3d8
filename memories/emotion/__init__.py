"""How a memory feels: a label, a valence and an arousal, estimated locally where the caller gives none."""

from memories.emotion.estimate import NEUTRAL, Estimate, estimate, fill, refill

__all__ = ["NEUTRAL", "Estimate", "estimate", "fill", "refill"]
