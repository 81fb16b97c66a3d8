"""The terms that working memory adds to a recall's cues for spreading activation."""

from collections.abc import Sequence
from itertools import chain, islice

from accounts.access import Actor
from core.database import look_up
from core.masking import masking
from core.terms import words
from memories.working.reading import latest_turns, slots_in_mind

# The cues share a fixed amount of activation, so each further one weakens the rest.
MOST_CUES = 24
# Keeps one wordy slot or turn from crowding out the others.
CUES_PER_TEXT = 8
CUE_TURNS = 3
CHARS_READ = 400


@masking()
def cue_terms(actor: Actor, scope_ids: Sequence[int], session: str | None) -> list[str]:
    """The most valuable first: from slots by their value, then from the last few turns of a named session."""
    # Most callers keep no slots, and asking that first costs a tenth of reading them.
    if not session and not look_up("SELECT FROM memories_slot WHERE owner_id = %s LIMIT 1", [actor.principal.pk]):
        return []
    slots = slots_in_mind(actor, scope_ids, session)[:MOST_CUES]
    turns = latest_turns(actor, scope_ids, session).only("title", "content")[:CUE_TURNS]
    cues: dict[str, None] = {}
    for text in chain((slot.content for slot in slots), (turn.content for turn in turns)):
        terms = dict.fromkeys(word.term for word in words(text[:CHARS_READ]) if word.term not in cues)
        cues |= dict.fromkeys(islice(terms, CUES_PER_TEXT))
        if len(cues) >= MOST_CUES:
            break
    return list(cues)[:MOST_CUES]
