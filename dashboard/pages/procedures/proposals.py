"""Proposals: the evolutions that wait for a person, here and in the inbox."""

from django.db.models import OuterRef, QuerySet, Subquery

from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, Undo, action
from procedures.evolution import proposals
from procedures.models import Proposal, Version
from procedures.search_index import embed_now


def open_proposals(visit: PageRequest) -> QuerySet[Proposal]:
    """Those of the chosen scopes, newest first, ready for procedures/proposal.html."""
    return waiting_among(proposals.read_by(visit.actor, visit.scopes))


def waiting_among(rows: QuerySet[Proposal]) -> QuerySet[Proposal]:
    base = Version.objects.filter(procedure=OuterRef("procedure"), number=OuterRef("base_version"))
    return (
        rows.filter(state=Proposal.State.WAITING)
        .select_related("procedure__scope", "author")
        .annotate(base_step_data=Subquery(base.values("step_data")), title=Subquery(base.values("title")))
        .order_by("-id")
    )


@action
def approve(visit: PageRequest, uid: str) -> ActionResult:
    proposal = proposals.find_proposal(visit.actor, uid)
    proposals.approve(visit.actor, proposal)
    embed_now(proposal.procedure_id)
    versions = {"version": proposal.base_version, "from_version": proposal.base_version + 1}
    undo = Undo(visit.url("procedure-roll-back", proposal.procedure.uid), versions)
    return ActionResult(f"Approved as version {proposal.base_version + 1} of {proposal.procedure.slug}.", undo=undo)


@action
def reject(visit: PageRequest, uid: str) -> ActionResult:
    proposals.reject(visit.actor, proposals.find_proposal(visit.actor, uid))
    return ActionResult("Rejected. The failures behind it no longer count as new.")
