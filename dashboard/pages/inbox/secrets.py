"""Actions on secrets: revealing a memory's or a fact's secrets, cutting them out, and dismissing a false alarm."""

from django.db.models import Model
from django.http import HttpResponse
from django.urls import path
from django.views.decorators.cache import never_cache

from core.text import counted
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, Undo, action, page
from erase.secrets import review
from erase.secrets.redaction import cut_secrets
from facts.lookup import find_fact
from language.masking import secrets_in
from memories.lookup import find_memory

RECORDS = {
    "memories": ("memory", "memories"),
    "facts": ("statement of a fact", "statements of facts"),
    "entities": ("entity's name", "entities' names"),
    "working_memory": ("slot of working memory", "slots of working memory"),
    "discards": ("discard", "discards"),
    "procedure_versions": ("version of a procedure", "versions of procedures"),
    "procedure_runs": ("run of a procedure", "runs of procedures"),
}


@page
def reveal_memory(visit: PageRequest, id: str) -> HttpResponse:
    return _revealed(visit, find_memory(visit.actor, id))


@page
def reveal_fact(visit: PageRequest, id: str) -> HttpResponse:
    return _revealed(visit, find_fact(visit.actor, id))


def _revealed(visit: PageRequest, record: Model) -> HttpResponse:
    return visit.render("secrets/reveal.html", secrets=list(secrets_in(record).items()))


@page
def cut_form(visit: PageRequest, id: str) -> HttpResponse:
    memory = find_memory(visit.actor, id)
    outcome = cut_secrets(visit.actor, memory, dry_run=True)
    places = [counted(count, *RECORDS[kind]) for kind, count in outcome.counts.items()]
    return visit.render("secrets/cut.html", memory=memory, outcome=outcome, places=places)


@action
def cut(visit: PageRequest, id: str) -> ActionResult:
    outcome = cut_secrets(visit.actor, find_memory(visit.actor, id))
    if not outcome.kinds:
        return ActionResult("It holds no secret, so nothing was changed.")
    left = f" It stays in {counted(outcome.left, 'record')} that you may not change." if outcome.left else ""
    return ActionResult(f"Cut out of {counted(sum(outcome.counts.values()), 'record')}.{left}")


@action
def dismiss(visit: PageRequest, id: str) -> ActionResult:
    memory = find_memory(visit.actor, id)
    review.dismiss(visit.actor, memory)
    return ActionResult(
        "Dismissed. It is kept whole, and stays masked.", undo=Undo(visit.url("secrets-reconsider", memory.uid))
    )


@action
def reconsider(visit: PageRequest, id: str) -> ActionResult:
    review.dismiss(visit.actor, find_memory(visit.actor, id), dismissed=False)
    return ActionResult("It is back in the inbox.")


urlpatterns = [
    path("secrets/memories/<str:id>", never_cache(reveal_memory), name="secrets-reveal"),
    path("secrets/facts/<str:id>", never_cache(reveal_fact), name="secrets-reveal-fact"),
    path("secrets/memories/<str:id>/preview", cut_form, name="secrets-cut-form"),
    path("secrets/memories/<str:id>/cut", cut, name="secrets-cut"),
    path("secrets/memories/<str:id>/dismiss", dismiss, name="secrets-dismiss"),
    path("secrets/memories/<str:id>/reconsider", reconsider, name="secrets-reconsider"),
]
