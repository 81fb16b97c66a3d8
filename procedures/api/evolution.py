"""REST views that evolve a procedure, and decide on proposals."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.db.models import F
from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Actor
from accounts.models import Level
from core import limits
from procedures.api.inputs import named_procedure
from procedures.diff import compare
from procedures.evolution import drafts, outcomes, proposals
from procedures.evolution.drafts import Draft
from procedures.lookup import find_version
from procedures.models import Procedure, Proposal, Version
from procedures.search_index import embed_now
from procedures.serializers import DifferenceSerializer, PatternsSerializer, ProcedurePlaceSerializer, StepSerializer
from procedures.steps import Step
from procedures.versions import require_in_use
from web.endpoint import Call, endpoint, scopes_field
from web.fields import Choice, Moment, Text
from web.pagination import PageQuery, list_of


class EvolveOptionsSerializer(ProcedurePlaceSerializer):
    dry_run = serializers.BooleanField(default=False, help_text="Show what it would do, and change nothing.")


class ProposalQuery(PageQuery):
    misnomers = {"procedure": "slug", "status": "state"}

    scope = scopes_field()
    slug = Text(limits.SLUG_CHARS, required=False, help_text="Only those of this procedure.")
    state = Choice([*Proposal.State.values, "all"], default="waiting")


class _RewriteSerializer(serializers.Serializer):
    steps = serializers.ListField(child=serializers.CharField(), help_text="New and changed ones end in their mark.")
    step_details = StepSerializer(many=True)
    difference = DifferenceSerializer()
    method = serializers.CharField(help_text="`llm` or `local`.")
    patterns = PatternsSerializer()


class ProposalSerializer(_RewriteSerializer):
    id = serializers.UUIDField()
    slug = serializers.CharField()
    scope = serializers.CharField()
    state = serializers.CharField(help_text="`waiting`, `approved`, `rejected` or `stale`.")
    base_version = serializers.IntegerField(help_text="The version that it would follow.")
    version = serializers.IntegerField(allow_null=True, help_text="The one that its approval made.")
    reason = serializers.CharField()
    by = serializers.CharField(allow_null=True, help_text="Null where the server made it.")
    created_at = Moment()
    settled_by = serializers.CharField(allow_null=True)
    settled_at = Moment(allow_null=True)


class EvolutionSerializer(_RewriteSerializer):
    changed = serializers.BooleanField(help_text="Whether it made a version. In a dry run, whether it would.")
    version = serializers.IntegerField(help_text="The procedure's version after this request.")
    dry_run = serializers.BooleanField()
    proposal = ProposalSerializer(allow_null=True, help_text="What waits for approval, without the manage right.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="Such as why the LLM was not used.")


def _steps(before: list[Step], after: list[Step], dropped: Mapping[str, str]) -> dict[str, Any]:
    marked = [step.marked for step in after]
    return {"steps": marked, "step_details": after, "difference": compare(before, after, dropped)}


def _described(rows: Sequence[Proposal]) -> list[dict[str, Any]]:
    bases = Version.objects.filter(procedure__proposals__in=rows, procedure__proposals__base_version=F("number"))
    steps = {(base.procedure_id, base.number): base.steps for base in bases}
    return [
        _steps(steps.get((row.procedure_id, row.base_version), []), row.steps, row.dropped)
        | {name: getattr(row, name) for name in ("state", "base_version", "method", "reason", "patterns")}
        | {
            "id": row.uid,
            "slug": row.procedure.slug,
            "scope": row.procedure.scope.name,
            "version": row.base_version + 1 if row.state == Proposal.State.APPROVED else None,
            "by": row.author and row.author.handle,
            "created_at": row.created_at,
            "settled_by": row.settled_by and row.settled_by.handle,
            "settled_at": row.settled_at,
        }
        for row in rows
    ]


def show_proposals(rows: Sequence[Proposal]) -> list[dict[str, Any]]:
    return list(ProposalSerializer(_described(rows), many=True).data)


def _preview(actor: Actor, procedure: Procedure, draft: Draft) -> dict[str, Any]:
    applies = outcomes.may_apply(actor, procedure)
    notes = ["Without the manage right, this would be proposed."] if draft.changes_steps and not applies else []
    if notes and not actor.may(Level.WRITE, procedure.scope_id):
        notes = ["It takes the write right to propose this."]
    return _steps(draft.base.steps, draft.steps, draft.dropped) | {
        "changed": draft.changes_steps and applies,
        "version": draft.base.number,
        "method": draft.method,
        "patterns": draft.patterns,
        "proposal": None,
        "notes": draft.notes + notes,
    }


def _evolve_once(call: Call, procedure: Procedure) -> dict[str, Any]:
    """The receipt holds no content, so a repeat is answered from the versions and runs that it names."""
    patterns: dict[str, Any] = {}

    def write(draft: Draft) -> dict[str, Any]:
        evolved = outcomes.evolve(call.actor, procedure, draft)
        patterns.update(draft.patterns)
        return {
            "changed": evolved.changed,
            "version": evolved.version,
            "method": draft.method,
            "proposal": evolved.proposal and str(evolved.proposal.uid),
            "notes": draft.notes + evolved.notes,
            "drafted": [draft.base.number, draft.runs_after, draft.runs_up_to],
        }

    outcome = call.once_prepared(lambda: drafts.draft(procedure, in_request=True), write)
    number, after, up_to = outcome["drafted"]
    base, version = (find_version(procedure, each) for each in (number, outcome["version"]))
    if outcome["changed"]:
        embed_now(procedure.pk)
    proposal = outcome["proposal"] and _described([proposals.find_proposal(call.actor, outcome["proposal"])])[0]
    shown = _steps(base.steps, version.steps, version.dropped) if outcome["changed"] else None
    return {
        **outcome,
        **(shown or _steps(version.steps, version.steps, {})),
        "proposal": proposal,
        "patterns": patterns or drafts.patterns_between(procedure, base, after, up_to),
    }


def _decide(call: Call, id: str, decision: Callable[[Actor, Proposal], None]) -> Proposal:
    call.once(lambda: decision(call.actor, proposals.find_proposal(call.actor, id)))
    return proposals.find_proposal(call.actor, id)


class EvolveView(APIView):
    @endpoint(
        "evolve_procedure",
        {200: EvolutionSerializer},
        body=EvolveOptionsSerializer,
        query=ProcedurePlaceSerializer,
        writes=True,
        previews=True,
    )
    def post(self, call: Call, slug: str) -> Response:
        """Learn from its new failures. With the manage right this makes a version, and without it a proposal."""
        procedure, dry_run = named_procedure(call, slug), call.body["dry_run"]
        if not dry_run:
            call.actor.require_writer()
            call.actor.require(Level.WRITE, procedure.scope)
        require_in_use(procedure)
        if dry_run:
            # A reader must not spend the team's budget.
            writer = call.actor.may(Level.WRITE, procedure.scope_id)
            answer = _preview(call.actor, procedure, drafts.draft(procedure, in_request=True, may_use_llm=writer))
        else:
            answer = _evolve_once(call, procedure)
        return Response(EvolutionSerializer(answer | {"dry_run": dry_run}).data)


class ProposalListView(APIView):
    @endpoint("list_proposals", {200: list_of(ProposalSerializer)}, query=ProposalQuery)
    def get(self, call: Call) -> Response:
        """Proposals across procedures, newest first. By default those that wait."""
        rows = proposals.read_by(call.actor, call.query.get("scope"))
        if call.query["state"] != "all":
            rows = rows.filter(state=call.query["state"])
        if "slug" in call.query:
            rows = rows.filter(procedure__slug=call.query["slug"].lower())
        return call.page(rows, ["-id"], show_proposals)


class ProposalDetailView(APIView):
    @endpoint("get_proposal", {200: ProposalSerializer})
    def get(self, call: Call, id: str) -> Response:
        """Its steps, how they differ from the version that it would follow, and the patterns behind them."""
        return Response(show_proposals([proposals.find_proposal(call.actor, id)])[0])


class ApproveProposalView(APIView):
    @endpoint("approve_proposal", {200: ProposalSerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Make it the next version. It needs the manage right, and a stale proposal is a 409."""
        approved = _decide(call, id, proposals.approve)
        embed_now(approved.procedure_id)
        return Response(show_proposals([approved])[0])


class RejectProposalView(APIView):
    @endpoint("reject_proposal", {200: ProposalSerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Turn it down. It needs the manage right. The failures behind it no longer count as new."""
        return Response(show_proposals([_decide(call, id, proposals.reject)])[0])


# These come before the other routes of procedures, which would take `proposals` for a slug.
urlpatterns = [
    path("procedures/proposals", ProposalListView.as_view()),
    path("procedures/proposals/<str:id>", ProposalDetailView.as_view()),
    path("procedures/proposals/<str:id>/approve", ApproveProposalView.as_view()),
    path("procedures/proposals/<str:id>/reject", RejectProposalView.as_view()),
    path("procedures/<str:slug>/evolve", EvolveView.as_view()),
]
