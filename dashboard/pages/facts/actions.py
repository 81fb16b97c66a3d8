"""Actions that add, edit, end and retract facts and relations. `kind` is `fact` or `relation`."""

from django.http import HttpResponse
from django.utils import timezone

from core import limits
from core.errors import Conflict
from dashboard.audiences import audience_of
from dashboard.edit_conflicts import EditConflict
from dashboard.page_request import PageRequest
from dashboard.pages.facts.moments import TimeFilter
from dashboard.pages.facts.rows import rows_of
from dashboard.views import ActionResult, Undo, action, page
from facts import edits, lookup
from facts.edits import FactChanged, edit_value, set_fact
from facts.entities import find_entity
from facts.serializers import EndingSerializer, NewFactSerializer, NewRelationSerializer, given
from facts.statements import Statement
from language.masking import masked
from web.fields import Input, Text


class FactEditSerializer(Input):
    value = Text(limits.FACT_VALUE_CHARS)
    seen = Text(64, required=False, allow_blank=True)


@page
def form(visit: PageRequest, kind: str, about: str | None = None) -> HttpResponse:
    entity = find_entity(visit.actor, about) if about else None
    audience = audience_of(visit.actor, entity.scope) if entity else None
    return visit.render("facts/new.html", kind=kind, entity=entity, audience=audience)


@action
def add(visit: PageRequest, kind: str) -> ActionResult:
    is_relation = kind == "relation"
    sent = visit.form(NewRelationSerializer if is_relation else NewFactSerializer)
    entity, key, value = map(
        sent.__getitem__, ("subject", "predicate", "object") if is_relation else ("entity", "key", "value")
    )
    details = given(sent, "confidence", "permanent", "valid_from", "valid_to")
    statement = Statement(
        entity, key, value, is_relation=is_relation, category=sent.get("category", "").strip(), **details
    )
    written = set_fact(visit.actor, statement, sent.get("scope"))
    scope = written.fact.scope.name
    said = f"That was known in {scope}, and is now confirmed." if written.confirmed else f"Added to {scope}."
    return ActionResult(f"{said} {audience_of(visit.actor, written.fact.scope).words}")


@action
def edit(visit: PageRequest, id: str) -> ActionResult:
    """A new value from now on. The one before it stays in the history."""
    sent = visit.form(FactEditSerializer)
    try:
        written = edit_value(visit.actor, id, sent["value"], seen=sent.get("seen", id))
    except FactChanged as changed:
        now = changed.current
        holds, seen = ({"value": masked(now.value, now.slot.key)}, str(now.uid)) if now else ({}, "")
        raise EditConflict(holds, {"seen": seen}, f"{changed.message} Save again to set yours.") from None
    if written.confirmed:
        return ActionResult("That counts as the same value, which is now confirmed.")
    return ActionResult(
        "Saved. The old value stays in the history.", undo=Undo(visit.url("fact-retract", "fact", written.fact.uid))
    )


@page
def details(visit: PageRequest, kind: str, id: str) -> HttpResponse:
    fact = lookup.find_fact(visit.actor, id, is_relation=kind == "relation")
    return visit.render("facts/details.html", row=rows_of(visit, [fact], TimeFilter(), with_sources=True)[0])


@action
def end(visit: PageRequest, kind: str, id: str) -> ActionResult:
    at = visit.form(EndingSerializer).get("valid_to") or timezone.now()
    ended = edits.end(visit.actor, id, at, is_relation=kind == "relation")
    if ended.valid_to and ended.valid_to < at:
        raise Conflict("By then it had been ended or replaced already, so nothing was changed.")
    return ActionResult("Ended. It stays in the history.")


@action
def retract(visit: PageRequest, kind: str, id: str) -> ActionResult:
    edits.retract(visit.actor, id, is_relation=kind == "relation")
    return ActionResult("Retracted.")
