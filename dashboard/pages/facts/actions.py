"""Adding, editing, ending and retracting facts and relations. `kind` is `fact` or `relation`."""

from django.http import HttpResponse
from django.utils import timezone

from core import limits
from core.errors import Conflict
from dashboard.audiences import audience_of
from dashboard.edit_conflicts import ChangedMeanwhile
from dashboard.pages.facts.moments import Moments
from dashboard.pages.facts.rows import rows_of
from dashboard.views import Done, Undo, action, page
from dashboard.visit import Visit
from facts import edits, lookup
from facts.edits import FactChanged, edit_value, set_fact
from facts.entities import find_entity
from facts.serializers import Ending, NewFact, NewRelation, given
from facts.statements import Statement
from language.masking import masked
from web.fields import Input, Text


class EditedValue(Input):
    value = Text(limits.FACT_VALUE_CHARS)
    seen = Text(64, required=False, allow_blank=True)


@page
def form(visit: Visit, kind: str, about: str | None = None) -> HttpResponse:
    entity = find_entity(visit.actor, about) if about else None
    audience = audience_of(visit.actor, entity.scope) if entity else None
    return visit.render("facts/new.html", kind=kind, entity=entity, audience=audience)


@action
def add(visit: Visit, kind: str) -> Done:
    is_relation = kind == "relation"
    sent = visit.form(NewRelation if is_relation else NewFact)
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
    return Done(f"{said} {audience_of(visit.actor, written.fact.scope).words}")


@action
def edit(visit: Visit, id: str) -> Done:
    """A new value from now on. The one before it stays in the history."""
    sent = visit.form(EditedValue)
    try:
        written = edit_value(visit.actor, id, sent["value"], seen=sent.get("seen", id))
    except FactChanged as changed:
        now = changed.current
        holds, seen = ({"value": masked(now.value, now.slot.key)}, str(now.uid)) if now else ({}, "")
        raise ChangedMeanwhile(holds, {"seen": seen}, f"{changed.message} Save again to set yours.") from None
    if written.confirmed:
        return Done("That counts as the same value, which is now confirmed.")
    return Done(
        "Saved. The old value stays in the history.", undo=Undo(visit.url("fact-retract", "fact", written.fact.uid))
    )


@page
def details(visit: Visit, kind: str, id: str) -> HttpResponse:
    fact = lookup.find_fact(visit.actor, id, is_relation=kind == "relation")
    return visit.render("facts/details.html", row=rows_of(visit, [fact], Moments(), with_sources=True)[0])


@action
def end(visit: Visit, kind: str, id: str) -> Done:
    at = visit.form(Ending).get("valid_to") or timezone.now()
    ended = edits.end(visit.actor, id, at, is_relation=kind == "relation")
    if ended.valid_to and ended.valid_to < at:
        raise Conflict("By then it had been ended or replaced already, so nothing was changed.")
    return Done("Ended. It stays in the history.")


@action
def retract(visit: Visit, kind: str, id: str) -> Done:
    edits.retract(visit.actor, id, is_relation=kind == "relation")
    return Done("Retracted.")
