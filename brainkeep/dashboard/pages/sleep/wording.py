"""A sleep report's counts as a person would say them."""

from collections.abc import Mapping
from typing import Any

from core.text import counted

# For each count: the sentence, and its noun for one and for many.
_SAID = {
    "episodes": ("read {}", "memory", "memories"),
    "facts": ("drew {}", "fact", ""),
    "relations": ("found {}", "relation", ""),
    "held_for_review": ("held {} for review", "doubtful statement", ""),
    "conflicts": ("met {}", "conflict", ""),
    "failed": ("could not read {}", "memory", "memories"),
    "read_by_llm": ("had the LLM read {}", "memory", "memories"),
    "llm_tokens": ("used {}", "LLM token", ""),
    "lexicon_read": ("learned words from {}", "memory", "memories"),
    "archived": ("archived {}", "faded memory", "faded memories"),
    "restored": ("brought {} back from the archive", "memory", "memories"),
    "reflections": ("wrote {}", "reflection", ""),
}
REPORTED = list(_SAID)


def in_words(counts: Mapping[str, Any]) -> str:
    """Empty where it did nothing."""
    if counts.get("lexicon_read") == counts.get("episodes"):
        # The usual case, and no news.
        counts = {**counts, "lexicon_read": 0}
    parts = [said.format(counted(counts[name], *nouns)) for name, (said, *nouns) in _SAID.items() if counts.get(name)]
    if not parts:
        return ""
    told = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"{told[0].upper()}{told[1:]}."
