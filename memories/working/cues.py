"""The terms that working memory adds to a recall's cues for spreading activation."""

from collections.abc import Sequence
from itertools import chain, islice

from django.db.models.functions import Left

from accounts.access import Actor
from core.database import look_up
from core.terms import words
from memories.working.reading import latest_turns, slots_in_mind

# The cues share a fixed amount of activation, so each further one weakens the rest.
MOST_CUES = 24
# Keeps one wordy slot or turn from crowding out the others.
CUES_PER_TEXT = 8
CUE_TURNS = 3
CHARS_READ = 400


def cue_terms(actor: Actor, scope_ids: Sequence[int], session: str | None) -> list[str]:
    """The most valuable first: from slots by their value, then from the last few turns of a named session."""
    # Most callers keep no slots, and asking that first costs a tenth of reading them.
    if not session and not look_up("SELECT FROM memories_slot WHERE owner_id = %s LIMIT 1", [actor.principal.pk]):
        return []
    opening = Left("content", CHARS_READ)
    slots = slots_in_mind(actor, scope_ids, session).values_list(opening, flat=True)[:MOST_CUES]
    turns = latest_turns(actor, scope_ids, session).values_list(opening, flat=True)[:CUE_TURNS]
    cues: dict[str, None] = {}
    for text in chain(slots, turns):
        terms = dict.fromkeys(word.term for word in words(text) if word.term not in cues)
        cues |= dict.fromkeys(islice(terms, CUES_PER_TEXT))
        if len(cues) >= MOST_CUES:
            break
    return list(cues)[:MOST_CUES]
