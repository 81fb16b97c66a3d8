"""Proposals: finding, approving and rejecting the evolutions that wait for a decision."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import Actor
from accounts.models import Level
from core.errors import Conflict
from core.ids import find_by_id, missing
from procedures.evolution.outcomes import add_evolved, answer_up_to, record
from procedures.models import Procedure, Proposal
from procedures.versions import lock_procedure, require_in_use

_RELATED = ("procedure__scope", "author", "settled_by")


def read_by(actor: Actor, scopes: Sequence[str] | None) -> QuerySet[Proposal]:
    procedures = Procedure.objects.read_by(actor, scopes, field="scope").in_use()
    return Proposal.objects.filter(procedure__in=procedures).select_related(*_RELATED)


def find_proposal(actor: Actor, id: str) -> Proposal:
    visible = Proposal.objects.filter(procedure__in=Procedure.objects.visible_to(actor))
    return find_by_id(visible.select_related(*_RELATED), id, missing(id, "proposal"))


@transaction.atomic
def approve(actor: Actor, proposal: Proposal) -> None:
    """Make it the next version. Approving it again does nothing."""
    if procedure := _decide(actor, proposal, Proposal.State.APPROVED):
        require_in_use(procedure)
        add_evolved(procedure, proposal, actor.principal)
        record(actor, procedure, "proposal.approve", proposal=str(proposal.uid))


@transaction.atomic
def reject(actor: Actor, proposal: Proposal) -> None:
    """Its failures count as looked into, or the schedule would propose the same again."""
    if procedure := _decide(actor, proposal, Proposal.State.REJECTED):
        answer_up_to(procedure, max(procedure.answered_up_to, proposal.runs_up_to))
        record(actor, procedure, "proposal.reject", proposal=str(proposal.uid))


def _decide(actor: Actor, proposal: Proposal, state: Proposal.State) -> Procedure | None:
    """The locked procedure, or None where this decision has been taken already."""
    actor.require(Level.MANAGE, proposal.procedure.scope)
    procedure = lock_procedure(proposal.procedure)
    proposal.refresh_from_db(fields=["state"])
    if proposal.state == state:
        return None
    if proposal.state == Proposal.State.STALE:
        raise Conflict(
            "This proposal is stale: the procedure has changed, or a newer proposal has replaced it. Evolve it again.",
            code="stale_proposal",
        )
    if proposal.state != Proposal.State.WAITING:
        raise Conflict(f"This proposal has been {proposal.state} already.", code="proposal_settled")
    proposal.state, proposal.settled_at, proposal.settled_by = state, timezone.now(), actor.principal
    proposal.save(update_fields=["state", "settled_at", "settled_by"])
    return procedure
