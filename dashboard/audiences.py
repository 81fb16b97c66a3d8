"""Audiences: who will see a record, in a person's words, and what a member keeps where no agent finds it."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from accounts.access import Actor
from accounts.access_matrix import readers_of
from accounts.models import Principal, Role, Scope
from facts.models import Assertion, Fact
from memories.models import Association, Memory
from procedures.models import Procedure

NAMES_LISTED = 5


@dataclass(frozen=True)
class Audience:
    scope: str
    # One or two whole sentences.
    words: str
    has_agents: bool


def audience_of(actor: Actor, scope: Scope) -> Audience:
    if scope.kind == Scope.Kind.SHARED:
        return Audience(scope.name, "Every agent and member of the team can see it.", has_agents=True)
    readers = list(readers_of(scope).exclude(pk=actor.principal.pk).exclude(role=Role.ADMIN))
    agents = [each.name for each in readers if each.kind == Principal.Kind.AGENT]
    members = [each.name for each in readers if each.kind == Principal.Kind.MEMBER]
    people = _listed(["you", *_some(members), "the team's admins"])
    if not agents:
        return Audience(scope.name, f"No agent can see it: only {people}.", has_agents=False)
    who = f"The agent{'s' if len(agents) > 1 else ''} {_listed(_some(agents))} can see it"
    when = " by asking for this sub-scope" if scope.parent_id else ""
    return Audience(scope.name, f"{who}{when}. So can {people}.", has_agents=True)


def _some(names: list[str]) -> list[str]:
    rest = len(names) - NAMES_LISTED
    return [*names[:NAMES_LISTED], f"{rest} more"] if rest > 1 else names


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


@dataclass(frozen=True)
class OwnRecords:
    """What is in force in a member's own scope, newest first."""

    scope: Scope

    @property
    def memories(self) -> QuerySet[Memory]:
        return Memory.objects.filter(scope=self.scope).live().for_display().order_by("-pk")

    @property
    def decisions(self) -> QuerySet[Memory]:
        return self.memories.filter(type=Memory.Type.DECISION)

    @property
    def facts(self) -> QuerySet[Fact]:
        """Those that were set. What sleep drew from a memory goes wherever that memory does."""
        said = Assertion.objects.filter(slot=OuterRef("slot"), value_digest=OuterRef("value_digest")).counting()
        is_set = Exists(said.filter(origin=Assertion.Origin.DIRECT))
        facts = Fact.objects.filter(is_set, scope=self.scope).current()
        return facts.select_related("scope", "slot__entity", "slot__object").order_by("-pk")

    @property
    def procedures(self) -> QuerySet[Procedure]:
        return Procedure.objects.filter(scope=self.scope).in_use().select_related("scope").order_by("-pk")

    @property
    def links(self) -> QuerySet[Association]:
        added = Association.objects.filter(scope=self.scope, kind=Association.Kind.ADDED)
        return added.select_related("scope").order_by("-pk")
