"""Access to buffers: a member may look into their own, and an admin, who can act as any agent, into the agents'."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.access import Actor
from accounts.models import Principal, Scope
from core.errors import NotFound
from core.text import shorten
from memories.models import Slot
from memories.working_memory.buffer import MOST_VALUABLE_FIRST

BUFFER = ("owner_id", "scope_id", "session")


@dataclass(frozen=True)
class Buffer:
    owner: Principal
    scope: Scope
    session: str
    # The most valuable first.
    slots: list[Slot]


def overseen_agents(actor: Actor) -> QuerySet[Principal]:
    agents = Principal.objects.filter(team=actor.team, kind=Principal.Kind.AGENT, is_active=True)
    return agents if actor.is_admin else agents.none()


def as_owner(actor: Actor, agent: str) -> Actor:
    """Who reads and changes that agent's buffers. With no agent named it is the actor, for their own."""
    if not agent:
        return actor
    if found := overseen_agents(actor).filter(name=agent).first():
        return Actor(found, stand_in=actor.principal)
    raise NotFound(f"There is no agent '{shorten(agent, 100)}' whose working memory you may see. Only admins see it.")


def overseen_slots(actor: Actor, scope_ids: Sequence[int]) -> QuerySet[Slot]:
    return Slot.objects.filter(
        Q(owner=actor.principal) | Q(owner__in=overseen_agents(actor)),
        Q(expires_at=None) | Q(expires_at__gt=timezone.now()),
        team=actor.team,
        scope__in=scope_ids,
    )


def buffers_of(slots: QuerySet[Slot], samples: Sequence[Slot]) -> list[Buffer]:
    """The whole buffer that each sample is in, in one query."""
    wanted, held = Q(pk__in=[]), defaultdict(list)
    for sample in samples:
        wanted |= Q(owner=sample.owner_id, scope=sample.scope_id, session=sample.session)
    for slot in slots.filter(wanted).order_by(*MOST_VALUABLE_FIRST):
        held[slot.owner_id, slot.scope_id, slot.session].append(slot)
    return [
        Buffer(each.owner, each.scope, each.session, held[each.owner_id, each.scope_id, each.session])
        for each in samples
    ]
