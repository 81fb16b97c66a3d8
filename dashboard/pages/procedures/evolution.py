"""Evolution with a preview. The draft travels in the form, signed, since an LLM would not write the same one twice."""

from dataclasses import asdict
from datetime import timedelta

from django.core import signing
from django.http import HttpResponse

from accounts.models import Level
from core.errors import Conflict
from dashboard.page_request import PageRequest
from dashboard.pages.procedures.diff import lines_between
from dashboard.pages.procedures.lookup import procedure_at
from dashboard.views import ActionResult, action, page
from procedures.evolution import drafts, outcomes
from procedures.evolution.drafts import Draft
from procedures.lookup import find_version
from procedures.models import Procedure
from procedures.search_index import embed_now
from procedures.steps import Step
from procedures.versions import require_in_use

PREVIEW_LIFE = timedelta(hours=1)


@page
def look_ahead(visit: PageRequest, uid: str) -> HttpResponse:
    """For those who may only read: by the local rules, which cost the team nothing."""
    return _preview(visit, procedure_at(visit, uid), may_write=False)


@action
def preview(visit: PageRequest, uid: str) -> HttpResponse:
    """A POST, because it may spend from the team's budget for the LLM."""
    procedure = procedure_at(visit, uid)
    visit.actor.require(Level.WRITE, procedure.scope)
    return _preview(visit, procedure, may_write=True)


@action
def evolve(visit: PageRequest, uid: str) -> ActionResult:
    procedure = procedure_at(visit, uid)
    visit.actor.require(Level.WRITE, procedure.scope)
    draft = _unseal(visit, procedure)
    evolved = outcomes.evolve(visit.actor, procedure, draft)
    if evolved.notes:
        raise Conflict(f"{' '.join(evolved.notes)} Close this, and preview it again.")
    if evolved.changed:
        embed_now(procedure.pk)
        return ActionResult(f"Evolved to version {evolved.version}.")
    if evolved.proposal is None:
        return ActionResult("The steps stay as they are, and these failures no longer count as new.")
    if [step.text for step in evolved.proposal.steps] != [step.text for step in draft.steps]:
        raise Conflict("Another proposal for the same failures is waiting already, so this one was not made.")
    return ActionResult("Proposed. It waits for someone who manages this scope.")


def _preview(visit: PageRequest, procedure: Procedure, *, may_write: bool) -> HttpResponse:
    require_in_use(procedure)
    draft = drafts.draft(procedure, in_request=True, may_use_llm=may_write)
    return visit.render(
        "procedures/evolve.html",
        procedure=procedure,
        draft=draft,
        lines=lines_between(draft.base.steps, draft.steps, draft.dropped),
        applies=outcomes.may_apply(visit.actor, procedure),
        sealed=_seal(visit, procedure, draft) if may_write and draft.new_failures else "",
    )


def _salt(visit: PageRequest, procedure: Procedure) -> str:
    return f"evolution of {procedure.uid} by {visit.actor.principal.pk}"


def _seal(visit: PageRequest, procedure: Procedure, draft: Draft) -> str:
    fields = vars(draft) | {"base": draft.base.number, "steps": [asdict(step) for step in draft.steps]}
    return signing.dumps(fields, salt=_salt(visit, procedure), compress=True)


def _unseal(visit: PageRequest, procedure: Procedure) -> Draft:
    try:
        fields = signing.loads(visit.request.POST.get("draft", ""), salt=_salt(visit, procedure), max_age=PREVIEW_LIFE)
    except signing.BadSignature:
        raise Conflict("This preview has expired. Close it, and preview again.") from None
    steps = [Step(**step) for step in fields["steps"]]
    return Draft(**fields | {"base": find_version(procedure, fields["base"]), "steps": steps})
