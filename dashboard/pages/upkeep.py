"""The upkeep pages, for merge, curate and prune: a preview, applying just that, and the reports of past runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpResponse
from django.urls import path

from accounts.models import Scope
from core import limits
from core.errors import Conflict
from dashboard.page_request import PAGE_ROWS, SUGGESTED_SCOPES, PageRequest
from dashboard.views import ActionResult, action, page
from language.masking import masking
from memories.models import Memory, UpkeepRun
from memories.upkeep import derived, plans, runs
from memories.upkeep.extracts import summarize
from memories.upkeep.serializers import CurateRequest, MergeRequest, PruneRequest
from web.fields import Choice, Input, Text, Whole

RUNS_LISTED = 10
OPERATIONS: dict[str, tuple[type[Input], Callable[..., plans.Plan]]] = {
    "merge": (MergeRequest, plans.plan_merge),
    "curate": (CurateRequest, plans.plan_curate),
    "prune": (PruneRequest, plans.plan_prune),
}
OPTIONS = (
    "min_cluster",
    "older_than_days",
    "max_priority",
    "max_importance",
    "include_used",
    "include_fact_sources",
    "part",
)


class UpkeepPageQuery(Input):
    operation = Choice(list(OPERATIONS), default="merge")
    place = Text(limits.NAME_CHARS, default="")
    # The page of the preview to show. Without it there is no preview.
    preview = Whole(1, 10**9, required=False)


class ApprovalSerializer(Input):
    operation = Choice(list(OPERATIONS))
    fingerprint = Text(64)


@dataclass(frozen=True)
class Step:
    """One thing that a plan would do. A copy's second memory is the one that is kept."""

    kind: str
    memories: list[Memory]
    summary: str = ""
    # Why a spared memory stays.
    reason: str = ""


def _options(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in OPTIONS if name in given}


@page
def upkeep(visit: PageRequest) -> HttpResponse:
    address = visit.query(UpkeepPageQuery)
    shape, planner = OPERATIONS[address["operation"]]
    options = _options(visit.query(shape))
    in_view = Scope.objects.filter(pk__in=visit.scope_ids).order_by(F("last_write_at").desc(nulls_last=True), "name")
    names = list(in_view.values_list("name", flat=True)[:SUGGESTED_SCOPES])
    place = address["place"] or next(iter(names), visit.one_scope or visit.actor.principal.handle)
    context = {"operation": address["operation"], "operations": OPERATIONS, "options": options, "place": place}
    # Planning takes seconds in a large scope, and what is being read must hold still.
    if "preview" in address and "Live-Refresh" not in visit.request.headers:
        scope = plans.scope_for(visit.actor, place, dry_run=True)
        context |= _preview(scope, planner(scope, **options), address["preview"])
    past = UpkeepRun.objects.read_by(visit.actor, visit.scopes, field="scope").select_related("scope", "author")
    listing = visit.page(past.defer("forgotten"), ("-created_at", "-id"), RUNS_LISTED)
    return visit.render("upkeep/upkeep.html", **context, places=sorted({place, *names}), listing=listing)


@masking()
def _preview(scope: Scope, plan: plans.Plan, number: int) -> dict[str, Any]:
    steps = [Step("old", [memory]) for memory in plan.old]
    steps += [Step("copy", list(pair)) for pair in plan.copies]
    steps += [Step("cluster", members) for members in plan.clusters]
    steps += [Step("spared", [memory], reason=reason.label) for memory, reason in plan.spared]
    sheet = Paginator(steps, PAGE_ROWS).get_page(number)
    ids = [memory.pk for step in sheet for memory in step.memories]
    loaded = Memory.objects.for_display().filter(scope=scope.pk or 0).in_bulk(ids)
    shown = [
        Step(
            step.kind,
            [loaded[memory.pk] for memory in step.memories if memory.pk in loaded],
            str(summarize(step.memories)["content"]) if step.kind == "cluster" else "",
            step.reason,
        )
        for step in sheet
    ]
    facts = derived.facts().describe(scope.pk or 0, plan.fact_changes)
    return {"facts": facts, "plan": plan, "planned_scope": scope, "sheet": sheet, "steps": shown}


@action
def apply(visit: PageRequest) -> ActionResult:
    approval = visit.form(ApprovalSerializer)
    shape, planner = OPERATIONS[approval["operation"]]
    given = visit.form(shape)
    scope = plans.scope_for(visit.actor, given.get("scope"), dry_run=False)
    plan = planner(scope, **_options(given))
    if plan.fingerprint != approval["fingerprint"]:
        raise Conflict("The memories have changed since this preview, so nothing was done. Preview again.")
    applied = runs.commit(visit.actor, runs.prepare(visit.actor, scope, plan))
    if applied.run is None:
        raise Conflict("There is nothing left to do, so nothing was done. Preview again.")
    left_out = plan.count - applied.plan.count
    message = f"Applied, except for {left_out} that changed meanwhile." if left_out else "Applied as previewed."
    return ActionResult(message, to=visit.url("upkeep-run", applied.run.uid))


@page
def report(visit: PageRequest, id: str) -> HttpResponse:
    run = runs.find_run(visit.actor, id)
    touched = [*(pk for pk, *_ in run.forgotten), *run.summaries.values_list("pk", flat=True)]
    listing = visit.page(Memory.objects.visible_to(visit.actor).for_display().filter(pk__in=touched), ["-id"])
    return visit.render("upkeep/run.html", run=run, listing=listing, summaries=run.count - len(run.forgotten))


@action
def undo(visit: PageRequest, id: str) -> ActionResult:
    undone = runs.undo(visit.actor, runs.find_run(visit.actor, id))
    counts = {
        "Memories restored": undone.restored,
        "Summaries forgotten": undone.summaries_forgotten,
        "Changed since, and left alone": undone.skipped,
    }
    return ActionResult("Undone." + "".join(f" {what}: {count:,}." for what, count in counts.items() if count))


urlpatterns = [
    path("upkeep", upkeep, name="upkeep"),
    path("upkeep/apply", apply, name="upkeep-apply"),
    path("upkeep/runs/<str:id>", report, name="upkeep-run"),
    path("upkeep/runs/<str:id>/undo", undo, name="upkeep-undo"),
]
