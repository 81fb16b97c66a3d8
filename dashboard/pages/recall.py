"""The recall lab: a query as an agent would see it, and why each result ranks where it does. It counts as no use."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.urls import path

from accounts.access import Actor
from accounts.keys import actor_for
from accounts.models import Agent
from context.builder import build_context
from context.search import search
from context.serializers import ContextRequest
from core import limits
from core.errors import Invalid, NotFound, Problem
from dashboard.errors import in_plain_words
from dashboard.page_request import PageRequest
from dashboard.pages.memories.tag_filter import spellings
from dashboard.pages.memories.updates import add_marks
from dashboard.reasons import reasons_of
from dashboard.views import page
from inference.embedding import ModelUnavailable, registry
from memories.models import Memory
from memories.recall import recall
from memories.recall.serializers import Recall, as_request
from memories.recall.types import NO_RERANK, NO_VECTORS, VECTORS_PENDING
from procedures.known_failures import describe
from web.fields import Choice, Input, Text

CAVEATS = {
    NO_VECTORS: "The embedding model is not ready, so this matched words only, not meaning.",
    VECTORS_PENDING: "Some memories are still being indexed. Until then they are found by their words only.",
    NO_RERANK: "The reranking model is not ready, so these are in their usual order.",
}
CALLS = {"recall": "Recall", "search": "Search everything", "context": "Context for a prompt"}
# The options that not every call takes: how the form labels each, and the calls that do.
OPTIONS = {
    "n": ("Results", "recall search"),
    "mode": ("Ranking", "recall"),
    "archive": ("Archive", "recall"),
    "types": ("Type", "recall"),
    "tags": ("Tag", "recall"),
    "speaker": ("Speaker", "recall context"),
    "session": ("Session", "recall context"),
    "since": ("Since", "recall"),
    "until": ("Until", "recall"),
    "max_tokens": ("Tokens of context", "context"),
}
# A reranker that is on disk already loads in about this time. Preparing one takes far longer.
RERANKER_WAIT_SECONDS = 2


class RecallLabQuery(Input):
    agent = Text(limits.NAME_CHARS, required=False)
    call = Choice(list(CALLS), default="recall")


@page
def lab(visit: PageRequest) -> HttpResponse:
    agents = list(Agent.objects.filter(team=visit.team, is_active=True)) if visit.actor.is_admin else []
    try:
        outcome = _run(visit, agents)
    except Problem as problem:
        outcome = {"problem": in_plain_words(problem)}
    taken_by = {name: calls for name, (_, calls) in OPTIONS.items()}
    form = {"agents": agents, "calls": CALLS, "types": Memory.Type.values, "taken_by": taken_by}
    return visit.render("recall/lab.html", **form, **outcome)


def _run(visit: PageRequest, agents: list[Agent]) -> dict[str, Any]:
    options = visit.query(RecallLabQuery)
    call = options["call"]
    body = visit.query(ContextRequest if call == "context" else Recall)
    if not body["query"].strip():
        return {}
    actor, scopes = _asker(visit, agents, options.get("agent"))
    is_preparing = body["rerank"] and _is_preparing_reranker()
    body |= {"scopes": scopes, "reinforce": False, "rerank": body["rerank"] and not is_preparing}
    if body.get("tags"):
        body["tags"] = [spelling for typed in body["tags"] for spelling in spellings(visit, typed)]
    try:
        outcome = {"recall": _recall, "search": _search, "context": _context}[call](actor, body)
    except NotFound:
        raise Invalid(f"{actor.principal} may not read {visit.scope}. Choose another scope.") from None
    sent = visit.request.GET
    unused = [label for name, (label, calls) in OPTIONS.items() if sent.get(name) and call not in calls.split()]
    return outcome | {"is_preparing": is_preparing, "call_label": CALLS[call], "unused": unused}


def _recall(actor: Actor, body: dict[str, Any]) -> dict[str, Any]:
    answer = recall(actor, as_request(body | {"strict": False}))
    add_marks([hit.memory for hit in answer.hits])
    return {
        "answer": answer,
        "results": list(zip(answer.hits, reasons_of(answer.hits), strict=True)),
        "total_ms": sum(answer.explanation.timings_ms.values()),
        "caveats": caveats(answer.degraded),
    }


def _search(actor: Actor, body: dict[str, Any]) -> dict[str, Any]:
    found = search(actor, body["query"], n=body["n"], scopes=body["scopes"], now=body.get("now"), rerank=body["rerank"])
    add_marks([hit.memory for hit in found.memories])
    return {
        "found": found,
        "facts": [*found.facts, *found.relations],
        "known_failures": describe(found.known_failures),
        "caveats": caveats(found.degraded),
    }


def _context(actor: Actor, body: dict[str, Any]) -> dict[str, Any]:
    context = build_context(actor, **body)
    return {"context": context, "caveats": caveats(context.degraded)}


def _is_preparing_reranker() -> bool:
    """Starts on it if need be. A recall would wait for it up to a minute, and the page could say nothing meanwhile."""
    with suppress(ModelUnavailable):
        registry.load_reranker(settings.RERANK_MODEL, wait_seconds=RERANKER_WAIT_SECONDS)
    return registry.is_loading(settings.RERANK_MODEL, "reranker")


def caveats(degraded: list[str]) -> list[str]:
    return [CAVEATS.get(lack, f"This had to do without {lack}.") for lack in degraded]


def _asker(visit: PageRequest, agents: list[Agent], name: str | None) -> tuple[Actor, list[str] | None]:
    """An agent is asked with the scopes that it would read by default, unless the switcher names one."""
    if not name:
        return visit.actor, visit.scopes
    agent = next((each for each in agents if each.name == name), None)
    if agent is None:
        raise Invalid("Only a team's admin can ask as an agent, and only as one of the team's active agents.")
    return actor_for(agent, None), [visit.scope] if visit.scope else None


urlpatterns = [path("recall", lab, name="recall")]
