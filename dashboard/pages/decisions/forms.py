"""Forms for recording a decision, and revising one."""

from typing import Any

from django.db import transaction
from django.http import HttpResponse

from accounts.models import Level
from dashboard.audiences import audience_of
from dashboard.edit_conflicts import is_untouched, lock_as_seen, marks, version_addressed
from dashboard.form_lists import posted_list, posted_rows
from dashboard.page_request import PageRequest
from dashboard.pages.decisions.detail import decision_at
from dashboard.views import ActionResult, action, page
from language.masking import masking
from memories import store, versions
from memories.decisions import TAG, Decision, as_fields, decision_of, take_decision
from memories.models import Memory
from memories.serializers import NewDecisionSerializer


@page
def new_form(visit: PageRequest) -> HttpResponse:
    visit.actor.require_writer()
    return visit.render("decisions/form.html")


@page
def revision_form(visit: PageRequest, uid: str) -> HttpResponse:
    memory = decision_at(visit, uid)
    visit.actor.require(Level.WRITE, memory.scope)
    decision = decision_of(memory) or Decision(memory.content, "", "")
    shown = {"decision": decision, "tags": _own_tags(memory), "opened_with": marks(_held(memory))}
    return visit.render("decisions/form.html", memory=memory, **shown)


@action
def record(visit: PageRequest) -> ActionResult:
    stored = store.remember(visit.actor, **_posted(visit, []))
    said = "This decision was recorded already." if stored.duplicate else "Decision recorded."
    return ActionResult(
        f"{said} {audience_of(visit.actor, stored.memory.scope).words}", to=visit.url("decision", stored.memory.uid)
    )


@action
def revise(visit: PageRequest, uid: str) -> ActionResult:
    old = version_addressed(visit, decision_at(visit, uid))
    changes = _posted(visit, _own_tags(old))
    if old.is_live and _says_the_same(old, changes):
        return ActionResult("Nothing was changed.")
    if is_untouched(visit, "title"):
        changes.pop("title", None)
    planned = versions.prepare_supersede(visit.actor, old, changes)
    with transaction.atomic():
        lock_as_seen(visit, old, _held, _held(old))
        new = versions.commit_supersede(visit.actor, planned)
    return ActionResult("Revised. The earlier decision stays in its chain.", to=visit.url("decision", new.uid))


@masking()
def _says_the_same(old: Memory, changes: dict[str, Any]) -> bool:
    """As the form shows it, with its secrets masked."""
    held = _held(old)
    tags = ", ".join(tag for tag in changes["tags"] if tag != TAG)
    sent = {"content": changes["content"], "title": changes.get("title", held["title"]) or "", "tags": tags}
    return marks(sent) == marks(held) and not changes.get("refs")


def _held(memory: Memory) -> dict[str, str]:
    """All that a revision replaces."""
    return {"content": memory.content, "title": memory.title or "", "tags": ", ".join(_own_tags(memory))}


def _own_tags(memory: Memory) -> list[str]:
    return [tag for tag in memory.tags if tag != TAG]


def _posted(visit: PageRequest, tags_before: list[str]) -> dict[str, Any]:
    """The fields of the memory. With no `refs` among them, a revision cites what the earlier decision did."""
    given = visit.form(
        NewDecisionSerializer,
        alternatives=posted_rows(visit, "option", "rejected"),
        tags=posted_list(visit, "tags", tags_before),
        refs=posted_list(visit, "refs") or None,
        supersedes=None,
    )
    decision, rest = take_decision(given)
    return rest | as_fields(decision, rest["tags"])
