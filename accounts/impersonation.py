"""Impersonation: an admin's key may act as any agent of the team, with that agent's rights and no more."""

from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote

from accounts.access import Actor
from accounts.keys import actor_for
from accounts.models import Agent, Principal
from accounts.teams import ensure_agent
from core.database import atomic_then_postponed
from core.errors import Forbidden, Invalid, NotFound
from core.text import shorten

Outcome = TypeVar("Outcome")

HEADER = "Brainkeep-Agent"


def act_as(actor: Actor, header: str | None) -> Actor:
    """Who is at work, given the header. An agent that does not exist yet is unsaved, until `as_existing`."""
    if header is None:
        return actor
    name, owner = _name_in(header), actor.principal
    agent = Agent.objects.filter(team=actor.team, name=name).first() if actor.is_admin else None
    if agent is None and name in (owner.name, owner.handle):
        return actor
    if not actor.is_admin:
        raise Forbidden(
            f"This key is {owner}'s, and only an admin's key may act as '{shorten(name, 100)}'. "
            "`brainkeep createkey --team TEAM --member admin` makes one.",
            code="not_an_admin",
        )
    if agent and not agent.may_act:
        raise Forbidden(f"{agent} has been switched off by an admin.")
    return actor_for(agent or Agent(team=actor.team, kind=Principal.Kind.AGENT, name=name), actor.key)


def as_existing(actor: Actor, work: Callable[[Actor], Outcome], *, writes: bool) -> Outcome:
    """Do `work`, making the agent first if this is its first write. A write that is refused makes none."""
    if not actor.principal._state.adding:
        return work(actor)
    name = actor.principal.name
    if not writes:
        raise NotFound(f"There is no agent '{shorten(name, 100)}' yet. Its first write makes it.", code="no_agent")
    actor.require_writer()
    # The agent commits with its write, so here alone the model runs after the commit rather than before.
    with atomic_then_postponed():
        return work(Actor(ensure_agent(actor.team, name, by=str(actor.acting_admin)), actor.key))


def _name_in(header: str) -> str:
    try:
        name = unquote(header.strip(), errors="strict")
    except UnicodeDecodeError:
        name = ""
    if not name or not name.isprintable() or not header.isascii():
        raise Invalid.field(HEADER, "Give an agent's name, percent-encoded as UTF-8.")
    return name
