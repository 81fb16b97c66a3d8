"""The outcome of a draft: a new version, a proposal, or a note that its failures were looked into."""

from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.access import Actor
from accounts.models import Level, Principal
from procedures.evolution import due
from procedures.evolution.drafts import Draft
from procedures.models import Procedure, Proposal, Version
from procedures.runs import new_failures
from procedures.versions import add_version, lock_procedure, require_in_use
from webhooks.models import Event
from webhooks.outbox import announce


@dataclass(frozen=True)
class EvolutionResult:
    """`version` is the latest after it, whether or not it changed anything."""

    version: int
    changed: bool = False
    proposal: Proposal | None = None
    notes: list[str] = field(default_factory=list)


def may_apply(actor: Actor, procedure: Procedure) -> bool:
    return actor.may(Level.MANAGE, procedure.scope_id)


@transaction.atomic
def evolve(actor: Actor, procedure: Procedure, draft: Draft) -> EvolutionResult:
    """Apply it under any policy, or without the manage right propose it."""
    actor.require(Level.WRITE, procedure.scope)
    procedure = lock_procedure(procedure)
    require_in_use(procedure)
    return settle(actor, procedure, draft, apply=may_apply(actor, procedure))


def settle(actor: Actor | None, procedure: Procedure, draft: Draft, *, apply: bool) -> EvolutionResult:
    """For a locked procedure. No actor means the schedule."""
    if not draft.new_failures:
        return EvolutionResult(procedure.version)
    standing = (procedure.version, procedure.answered_up_to, procedure.updated_at.timestamp())
    if standing != (draft.base.number, draft.runs_after, draft.as_of):
        return EvolutionResult(
            procedure.version, notes=["The procedure changed meanwhile, so this rewrite was not used."]
        )
    if not draft.changes_steps:
        answer_up_to(procedure, draft.runs_up_to)
        record(actor, procedure, "procedure.examine", failures=draft.new_failures)
        return EvolutionResult(procedure.version)
    author = actor.principal if actor else None
    if apply:
        add_evolved(procedure, draft, author)
        record(actor, procedure, "procedure.evolve", method=draft.method, failures=draft.new_failures)
        return EvolutionResult(procedure.version, changed=True)
    if (proposal := standing_proposal(procedure)) is None:
        proposal = _propose(procedure, draft, author)
        record(actor, procedure, "proposal.create", proposal=str(proposal.uid), method=draft.method)
    return EvolutionResult(procedure.version, proposal=proposal)


def add_evolved(procedure: Procedure, source: Draft | Proposal, author: Principal | None) -> None:
    add_version(procedure, source.steps, source.method, author, reason=source.reason, dropped=source.dropped)
    procedure.carried_up_to = procedure.answered_up_to
    answer_up_to(procedure, source.runs_up_to)


def drop_reasons(procedure: Procedure, old: Version, new: Version) -> dict[str, str]:
    """Why evolution took out steps between two versions, by their ids."""
    between = procedure.versions.filter(number__gt=old.number, number__lte=new.number).order_by("number")
    return {id: why for dropped in between.values_list("dropped", flat=True) for id, why in dropped.items()}


def answer_up_to(procedure: Procedure, run_id: int) -> None:
    """Failures recorded after the draft was made had no part in it, so they stay new."""
    procedure.answered_up_to = run_id
    procedure.save(update_fields=["answered_up_to", "carried_up_to"])
    due.mark(procedure)


def record(actor: Actor | None, procedure: Procedure, action: str, **details: Any) -> None:
    details |= {"procedure": str(procedure.uid), "version": procedure.version}
    if actor:
        audit.record(actor, action, **details)
    else:
        audit.record_for(procedure.team, audit.SERVER, action, **details)


def standing_proposal(procedure: Procedure) -> Proposal | None:
    """The waiting proposal, if no failure has come since it was made."""
    waiting = procedure.proposals.filter(state=Proposal.State.WAITING).first()
    if waiting and not new_failures(procedure).filter(pk__gt=waiting.runs_up_to).exists():
        return waiting
    return None


def _propose(procedure: Procedure, draft: Draft, author: Principal | None) -> Proposal:
    waiting = procedure.proposals.filter(state=Proposal.State.WAITING)
    waiting.update(state=Proposal.State.STALE, settled_at=timezone.now())
    proposal = Proposal(
        team_id=procedure.team_id,
        scope_id=procedure.scope_id,
        procedure=procedure,
        author=author,
        base_version=draft.base.number,
        runs_up_to=draft.runs_up_to,
        method=draft.method,
        reason=draft.reason,
        dropped=draft.dropped,
        patterns=draft.patterns,
    )
    proposal.steps = draft.steps
    proposal.save()
    announce(Event.PROPOSAL, proposal.team_id, proposal.scope_id, proposal.uid)
    return proposal
