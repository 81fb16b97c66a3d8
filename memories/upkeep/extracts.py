"""Extractive summarisation: writing a summary out of its members' own sentences. Pure."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from core import limits
from core.text import fold, shorten
from language import sentences
from language.masking import masking
from language.terms import count_terms
from memories.models import Memory

# A member up to this long is quoted whole.
LINE_CHARS = 300
READ_CHARS = 5_000


@masking()
def summarize(members: Sequence[Memory]) -> dict[str, Any]:
    """The fields of a summary: a line for each member, oldest first, and the tags that half of them share."""
    members = sorted(members, key=lambda member: (member.occurred_at, member.pk))
    shared = Counter(term for member in members for term in count_terms(member.content[:READ_CHARS]))
    lines: dict[str, str] = {}
    for member in members:
        lead = f"{shorten(member.speaker, 40)}: " if member.speaker else ""
        line = f"- {lead}{_extract(member.content, shared)}"
        # A repeat takes the later place, so that the last line is still the latest word.
        lines.pop(fold(line), None)
        lines[fold(line)] = line
    tags = Counter(tag for member in members for tag in member.tags)
    return {
        "content": "\n".join([f"Summary of {len(members)} memories:", *lines.values()]),
        "tags": [tag[: limits.TAG_CHARS] for tag, count in tags.most_common(limits.TAGS) if 2 * count >= len(members)],
        "occurred_at": members[-1].occurred_at,
        "confidence": min(member.confidence for member in members),
    }


def _extract(content: str, shared: Counter[str]) -> str:
    """All of a short text; of a long one, the sentence that has most in common with the other members."""
    if len(content) > LINE_CHARS:
        said = sentences.split(content.strip()[:READ_CHARS]) or [content]
        content = max(said, key=lambda text: sum(shared[term] - 0.9 for term in count_terms(text[:LINE_CHARS])))
    return shorten(content, LINE_CHARS)
