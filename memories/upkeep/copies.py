"""Near duplicates: memories with the same words, signs and order, so that forgetting one loses nothing.

Nothing looser is safe. To e5, "prefers dark mode" is as close to "prefers light mode" as to its own paraphrase, and
in any language the word that turns a statement round may be the smallest.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Sequence

from core.masking import masking
from memories.duplicates import SAME_WITHIN, changed_between, same_wording, wording
from memories.models import Memory

# The same words on another day are another event.
EVENTS = {Memory.Type.EXPERIENCE, Memory.Type.INTERACTION, Memory.Type.ANOMALY}


# As stored, since two memories may differ only in a secret.
@masking(False)
def find_copies(memories: Sequence[Memory]) -> list[tuple[Memory, Memory]]:
    """Pairs of a copy and the memory that is kept in its place. Turns of a conversation are neither."""
    staying: dict[Hashable, list[Memory]] = defaultdict(list)
    pairs = []
    for memory in sorted((each for each in memories if not (each.session or each.role)), key=_worth, reverse=True):
        alike = staying[_essence(memory)]
        if memory.priority < 2 and (kept := next((each for each in alike if _stands_in(each, memory)), None)):
            pairs.append((memory, kept))
        else:
            alike.append(memory)
    return pairs


def _worth(memory: Memory) -> tuple[object, ...]:
    return memory.priority, memory.importance, len(memory.tags), memory.confidence, memory.occurred_at, memory.pk


def _essence(memory: Memory) -> Hashable:
    """What two duplicates must agree in."""
    # An event is compared with those of its day alone, which keeps a line that is logged daily cheap.
    day = memory.occurred_at.date() if memory.type in EVENTS else None
    # "Tomorrow" means another day each time that it is said.
    about = memory.about_from and memory.about_from.date()
    metadata = json.dumps(memory.metadata, sort_keys=True)
    return memory.type, day, about, memory.speaker, metadata, wording(memory.content)


def _stands_in(kept: Memory, copy: Memory) -> bool:
    if kept.type in EVENTS and abs(kept.occurred_at - copy.occurred_at) > SAME_WITHIN:
        return False
    return (
        same_wording(kept.content, copy.content)
        and (not copy.title or same_wording(kept.title, copy.title))
        and set(copy.tags) <= set(kept.tags)
        and copy.importance <= kept.importance
        and ((copy.occurred_at, copy.pk) < (kept.occurred_at, kept.pk) or not changed_between(kept, copy.occurred_at))
    )
