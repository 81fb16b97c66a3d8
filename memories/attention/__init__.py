"""Attention: deciding what is worth remembering. `classifier`, `kinds` and `scoring` are pure; the other modules hold
the state.
"""

from memories.attention.erase import forget_traces

__all__ = ["forget_traces"]
