"""The lexicon: which words and phrases go together in a scope. docs/recall.md describes it."""

from memories.lexicon.erase import forget_traces

__all__ = ["forget_traces"]
