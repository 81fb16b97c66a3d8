"""Reads of working memory, and the cues that it adds to a recall. Functions that take `scope_ids` trust the caller."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.access import Actor
from core.database import Loader
from core.errors import NotFound
from core.ids import find_by_id
from core.text import clean, shorten
from language.masking import masking
from language.terms import words
from memories.lookup import for_reading
from memories.models import Memory, Slot

TURNS = 10
MOST_VALUABLE_FIRST = ("-priority", "-added_at", "-id")

# The cues share a fixed amount of activation, so each further one weakens the rest.
MOST_CUES = 24
# Keeps one wordy slot or turn from crowding out the others.
CUES_PER_TEXT = 8
CUE_TURNS = 3
CHARS_READ = 400

_SLOTS = Loader(Slot, "scope")
_LATEST_TURNS = """
    t.id = ANY(ARRAY(
        SELECT turn.id FROM unnest(%(scopes)s::int[]) asked (scope_id), LATERAL (
            SELECT id, occurred_at FROM memories_memory
            WHERE scope_id = asked.scope_id AND session = %(session)s AND session <> ''
                AND state IN ('active', 'archived') AND id + 0 > coalesce((
                    SELECT up_to FROM memories_clearedturns
                    WHERE scope_id = asked.scope_id AND owner_id = %(owner)s AND session = %(session)s
                ), 0)
            ORDER BY occurred_at DESC, id DESC LIMIT %(most)s
        ) turn ORDER BY turn.occurred_at DESC, turn.id DESC LIMIT %(most)s
    )) ORDER BY t.occurred_at DESC, t.id DESC
"""


@dataclass(frozen=True)
class Contents:
    scope: str
    session: str
    # The most valuable first.
    slots: list[Slot]
    # In the order in which they were said.
    turns: list[Memory]


def contents(actor: Actor, scope: str | None = None, session: str = "") -> Contents:
    name = actor.one_scope_name(scope)
    scope_ids = actor.scopes_to_read([name], field="scope")
    slots = own_slots(actor).filter(scope__in=scope_ids, session=session).select_related("scope")
    turns = latest_turns(actor, scope_ids, session)
    return Contents(name, session, list(slots), turns[::-1])


def own_slots(actor: Actor) -> QuerySet[Slot]:
    """Unexpired, the most valuable first."""
    unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    return Slot.objects.filter(unexpired, team=actor.team, owner=actor.principal).order_by(*MOST_VALUABLE_FIRST)


def slots_in_mind(actor: Actor, scope_ids: Sequence[int], session: str | None, most: int) -> list[Slot]:
    """Those of the session and those of no session, the most valuable first. With no session named, all."""
    return _SLOTS.where(
        """
        t.owner_id = %(owner)s AND t.scope_id = ANY(%(scopes)s::int[]) AND coalesce(t.expires_at > %(now)s, true)
        AND (%(session)s = '' OR t.session IN (%(session)s, ''))
        ORDER BY t.priority DESC, t.added_at DESC, t.id DESC LIMIT %(most)s
        """,
        _asked(actor, scope_ids, session, most) | {"now": timezone.now()},
    )


def latest_turns(actor: Actor, scope_ids: Sequence[int], session: str | None, most: int = TURNS) -> list[Memory]:
    """Newest first, whoever wrote them, since the actor last cleared them."""
    return for_reading(_LATEST_TURNS, _asked(actor, scope_ids, session, most)) if session else []


def _asked(actor: Actor, scope_ids: Sequence[int], session: str | None, most: int) -> dict[str, object]:
    return {"owner": actor.principal.pk, "scopes": list(scope_ids), "session": session or "", "most": most}


def find_slot(actor: Actor, id: str) -> Slot:
    return find_by_id(own_slots(actor).select_related("scope").filter(scope__in=actor.scopes()), id, no_slot(id))


def no_slot(id: str) -> NotFound:
    return NotFound(
        f"You have no slot '{shorten(clean(id), 40)}'. Give its full id. It may have expired, or made room."
    )


@masking()
def cue_terms(actor: Actor, scope_ids: Sequence[int], session: str | None) -> list[str]:
    """The most valuable first: from slots by their value, then from the last few turns of a named session."""
    slots, turns = (
        slots_in_mind(actor, scope_ids, session, MOST_CUES),
        latest_turns(actor, scope_ids, session, CUE_TURNS),
    )
    cues: dict[str, None] = {}
    for text in chain((slot.content for slot in slots), (turn.content for turn in turns)):
        terms = dict.fromkeys(word.term for word in words(text[:CHARS_READ]) if word.term not in cues)
        cues |= dict.fromkeys(islice(terms, CUES_PER_TEXT))
        if len(cues) >= MOST_CUES:
            break
    return list(cues)[:MOST_CUES]
