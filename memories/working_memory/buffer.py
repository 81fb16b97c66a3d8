"""Reads of working memory, and the cues that it adds to a recall. Functions that take `scope_ids` trust the caller."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.access import Actor
from core.database import look_up
from core.errors import NotFound
from core.ids import find_by_id
from core.text import clean, shorten
from language.masking import masking
from language.terms import words
from memories.filters import NEWEST_FIRST
from memories.models import ClearedTurns, Memory, Slot
from memories.models.episodes import MemoryQuerySet

TURNS = 10
MOST_VALUABLE_FIRST = ("-priority", "-added_at", "-id")

# The cues share a fixed amount of activation, so each further one weakens the rest.
MOST_CUES = 24
# Keeps one wordy slot or turn from crowding out the others.
CUES_PER_TEXT = 8
CUE_TURNS = 3
CHARS_READ = 400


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
    turns = latest_turns(actor, scope_ids, session).for_display()[:TURNS]
    return Contents(name, session, list(slots), list(turns)[::-1])


def own_slots(actor: Actor) -> QuerySet[Slot]:
    """Unexpired, the most valuable first."""
    unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    return Slot.objects.filter(unexpired, team=actor.team, owner=actor.principal).order_by(*MOST_VALUABLE_FIRST)


def slots_in_mind(actor: Actor, scope_ids: Sequence[int], session: str | None) -> QuerySet[Slot]:
    """Those of the session and those of no session. With no session named, all."""
    slots = own_slots(actor).filter(scope__in=scope_ids)
    return slots.filter(session__in=[session, ""]) if session else slots


def latest_turns(actor: Actor, scope_ids: Sequence[int], session: str | None) -> MemoryQuerySet:
    """Newest first, whoever wrote them, since the actor last cleared them. Take a slice."""
    if not session:
        return Memory.objects.none()
    cleared = ClearedTurns.objects.filter(
        scope=OuterRef("scope"), owner=actor.principal, session=session, up_to__gte=OuterRef("pk")
    )
    turns = Memory.objects.live().filter(team=actor.team, scope__in=scope_ids, session=session)
    return turns.filter(~Exists(cleared)).order_by(*NEWEST_FIRST)


def find_slot(actor: Actor, id: str) -> Slot:
    return find_by_id(own_slots(actor).select_related("scope").filter(scope__in=actor.scopes()), id, no_slot(id))


def no_slot(id: str) -> NotFound:
    return NotFound(
        f"You have no slot '{shorten(clean(id), 40)}'. Give its full id. It may have expired, or made room."
    )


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
