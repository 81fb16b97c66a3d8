"""Questioned facts: those whose latest source a later memory changes, without saying what the value is now."""

from collections.abc import Sequence
from datetime import datetime

from core.database import look_up
from facts.models import Fact
from language.masking import masking
from memories.models import Memory
from memories.updates.links import Span, Successor, overlap, successors

# A school may change, and a daughter stays one.
_KIN = (
    "daughter",
    "son",
    "child",
    "sister",
    "brother",
    "mother",
    "father",
    "aunt",
    "uncle",
    "cousin",
    "niece",
    "nephew",
)

_SOURCES = """
    SELECT id, source_id FROM facts_assertion WHERE id = ANY(%s::bigint[]) AND source_id IS NOT NULL
"""


@masking()
def questioned(facts: Sequence[Fact], now: datetime | None = None) -> dict[int, Successor]:
    """By the facts' pks. It is worked out on reading, so it follows a link that is undone or a memory that goes."""
    open_ended = [fact for fact in facts if not (fact.valid_to or fact.known_to or fact.permanent)]
    ids = [id for fact in open_ended for id in fact.assertion_ids[-1:]]
    sources = dict(look_up(_SOURCES, [ids])) if ids else {}
    changes = successors(set(sources.values()), now)
    texts = Memory.objects.only("title", "content").in_bulk(changes) if changes else {}
    found = {}
    for fact in open_ended:
        source = texts.get(sources.get(fact.assertion_ids[-1], 0))
        if source and fact.slot.key.removeprefix("has_") not in _KIN:
            span = _place_of(fact.slot.object.name if fact.slot.object else fact.value, source.content)
            if later := [each for each in changes[source.pk] if overlap(each.earlier_span, span)]:
                found[fact.pk] = later[0]
    return found


def _place_of(value: str, text: str) -> Span:
    start = text.lower().find(value.lower())
    return (start, start + len(value)) if start >= 0 else (0, len(text))
