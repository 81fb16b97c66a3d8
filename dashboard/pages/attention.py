"""Attention: what ingest set aside and why, the weights of sources, and trying a text."""

from collections import Counter

from django.http import HttpResponse
from django.urls import path

from core import limits
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, action, page
from memories.attention import discards, ingestion, scoring, sources
from memories.attention.scoring import Action, Reason
from memories.attention.serializers import IncomingBatchSerializer, IncomingSerializer, NewSourceWeightSerializer
from memories.models import Discard, Memory
from web.fields import Choice, Input, Text
from web.validation import validate

BANDS = {"store_from": scoring.STORE_FROM, "summarize_from": scoring.SUMMARIZE_FROM}
OUTCOMES = {Action.STORE: "stored", Action.SUMMARIZE: "summarized", Action.DISCARD: "discarded"}


class DiscardFilters(Input):
    q = Text(limits.NAME_CHARS, required=False, allow_blank=True)
    outcome = Choice(["discarded", "summarized"], required=False)


class SourceWeightQuery(Input):
    name = Text(limits.NAME_CHARS, required=False)


def _reasons(discard: Discard) -> list[Reason]:
    return [Reason(**parts) for parts in discard.reason_parts] or [Reason("", "; ".join(discard.reasons))]


@page
def discarded(visit: PageRequest) -> HttpResponse:
    wanted = visit.query(DiscardFilters)
    rows = discards.reviewable().read_by(visit.actor, visit.scopes, field="scope")
    if text := wanted.get("q", "").strip():
        rows = rows.filter(content__icontains=text)
    if outcome := wanted.get("outcome"):
        rows = (rows.filter if outcome == "summarized" else rows.exclude)(score__gte=scoring.SUMMARIZE_FROM)
    listing = visit.page(rows, ["-id"])
    shown = [(row, _reasons(row), row.created_at + discards.KEPT_FOR) for row in listing.rows]
    context = {"listing": listing, "shown": shown, "wanted": wanted, "kept_days": discards.KEPT_FOR.days}
    return visit.render("attention/discards.html", **context, **BANDS)


@action
def rescue(visit: PageRequest, id: str) -> ActionResult:
    discards.commit_rescue(visit.actor, *discards.prepare_rescue(visit.actor, id))
    return ActionResult("Rescued. It is a memory now.")


@page
def weights(visit: PageRequest) -> HttpResponse:
    rows = sources.list_weights(visit.team)
    return visit.render("attention/sources.html", rows=rows, built_in=sources.BUILT_IN, neutral=scoring.NEUTRAL_SOURCE)


@page
def weight_form(visit: PageRequest) -> HttpResponse:
    name = visit.query(SourceWeightQuery).get("name", "")
    weight = sources.weight_of(name, sources.own_weights(visit.team))
    return visit.render("attention/weight.html", name=name, weight=weight)


@action
def set_weight(visit: PageRequest) -> ActionResult:
    given = visit.form(NewSourceWeightSerializer)
    sources.set_weight(visit.actor, given["source"], given["weight"])
    return ActionResult("Your team's weight is removed." if given["weight"] is None else "Weight saved.")


@page
def trial(visit: PageRequest) -> HttpResponse:
    return visit.render("attention/try.html", sources=sources.list_weights(visit.team), types=Memory.Type, **BANDS)


@action
def score(visit: PageRequest) -> HttpResponse:
    verdict = ingestion.score(visit.actor, visit.form(IncomingSerializer))
    context = {"verdict": verdict, "outcome": OUTCOMES[verdict.action], "reasons": verdict.reasons}
    return visit.render("attention/verdict.html", **context, **BANDS)


@action
def ingest(visit: PageRequest) -> ActionResult:
    [outcome] = ingestion.ingest(visit.actor, [visit.form(IncomingSerializer)])
    message = f"It scored {outcome.verdict.score:.2f} and was {OUTCOMES[outcome.verdict.action]}."
    if outcome.discard or not outcome.memory:
        return ActionResult(message, to=visit.url("attention", scope=outcome.discard and outcome.discard.scope.name))
    return ActionResult(message, to=visit.url("memory", outcome.memory.uid))


@action
def ingest_lines(visit: PageRequest) -> ActionResult:
    fields = visit.form(IncomingSerializer)
    lines = [line for line in fields["content"].splitlines() if line.strip()]
    validate(IncomingBatchSerializer, {"memories": [{"content": line} for line in lines]}, visit.team.zone)
    outcomes = ingestion.ingest(visit.actor, [fields | {"content": line} for line in lines])
    counts = Counter(outcome.verdict.action for outcome in outcomes)
    return ActionResult(", ".join(f"{counts[each]} {word}" for each, word in OUTCOMES.items()) + ".")


urlpatterns = [
    path("attention", discarded, name="attention"),
    path("attention/discards/<str:id>/rescue", rescue, name="attention-rescue"),
    path("attention/sources", weights, name="attention-sources"),
    path("attention/sources/edit", weight_form, name="attention-weight-form"),
    path("attention/sources/set", set_weight, name="attention-set-weight"),
    path("attention/try", trial, name="attention-try"),
    path("attention/score", score, name="attention-score"),
    path("attention/ingest", ingest, name="attention-ingest"),
    path("attention/ingest-lines", ingest_lines, name="attention-ingest-lines"),
]
