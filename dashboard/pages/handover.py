"""The handover page: who reads a scope, and handing records from a member's own scope to agents."""

from collections.abc import Collection
from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from accounts import scope_names
from accounts.access import open_scopes
from core import limits
from core.errors import Conflict, Invalid, Problem
from core.text import clean, counted
from dashboard.audiences import OwnRecords, audience_of
from dashboard.page_request import PAGE_ROWS, PageRequest
from dashboard.views import ActionResult, action, page
from facts.edits import move_fact
from memories import bulk
from memories.lexicon.links import move_link
from procedures.edits import share as move_procedure
from web.fields import Choice, Input, Items, Text

Record = TypeVar("Record", bound=Model)

KINDS = {
    "memories": "Memories",
    "decisions": "Decisions",
    "facts": "Facts and relations",
    "procedures": "Procedures",
    "links": "Lexicon links",
}


class RecordKindSerializer(Input):
    kind = Choice(list(KINDS), default="memories")


class HandoverSerializer(RecordKindSerializer):
    scope = Text(limits.NAME_CHARS)
    ids = Items(serializers.UUIDField(), PAGE_ROWS, default=list)


@page
def readers(visit: PageRequest) -> HttpResponse:
    """Fetched as a scope's name is typed."""
    sent = visit.request.GET
    name = clean(sent.get("to", sent.get("other_scope", visit.scope))).strip()
    try:
        is_one = name and visit.may_write and not scope_names.is_pattern(name)
        words = audience_of(visit.actor, visit.actor.scope_to_write(name)).words if is_one else ""
    except Problem:
        words = "You may write to no scope of this name."
    return visit.render("parts/readers.html", words=words)


@page
def own_records(visit: PageRequest) -> HttpResponse:
    kind, own = visit.query(RecordKindSerializer)["kind"], OwnRecords(visit.actor.scope_to_write("."))
    listing = visit.page(getattr(own, kind), ["-id"])
    return visit.render(
        "sharing/own.html",
        kind=kind,
        tabs=[(name, label, getattr(own, name).count()) for name, label in KINDS.items()],
        listing=listing,
        rows=[(row, _version(row)) for row in listing.rows],
        audience=audience_of(visit.actor, own.scope),
    )


@action
def hand_over(visit: PageRequest) -> ActionResult:
    """Moves all of the selection or none."""
    actor, form = visit.actor, visit.form(HandoverSerializer)
    kind, own, destination = form["kind"], actor.scope_to_write("."), actor.scope_to_write(form["scope"])
    if not form["ids"]:
        raise Invalid("Tick at least one first.")
    if destination.pk == own.pk:
        raise Invalid.field("scope", "They are there already. Choose another scope.")
    with transaction.atomic():
        open_scopes([own, destination])
        records = _as_seen(visit, getattr(OwnRecords(own), kind), set(form["ids"]))
        if kind in ("memories", "decisions"):
            bulk.move_all(actor, records, destination)
        for record in records:
            if kind == "facts":
                move_fact(actor, record, destination)
            elif kind == "procedures":
                move_procedure(actor, record, destination.name)
            elif kind == "links":
                move_link(actor, record, destination)
    said = f"Moved {counted(len(records), 'record')} to {destination.name}. {audience_of(actor, destination).words}"
    return ActionResult(said, to=visit.url("own-records", kind=kind))


def _as_seen(visit: PageRequest, records: QuerySet[Record], ids: Collection[UUID]) -> list[Record]:
    """Under the lock, so that no text is published that the member has not seen."""
    found, seen = list(records.filter(uid__in=ids)), visit.request.POST.getlist("seen")
    if len(found) < len(ids) or any(_version(record) not in seen for record in found):
        raise Conflict("One of these has changed meanwhile, so nothing was moved. Reload the page, and look again.")
    return found


def _version(record: Any) -> str:
    """A memory counts revisions and a procedure versions. A fact that changes gets another id."""
    return f"{record.uid}/{getattr(record, 'revision', '')}{getattr(record, 'version', '')}"


urlpatterns = [
    path("sharing", own_records, name="own-records"),
    path("sharing/move", hand_over, name="own-records-move"),
    path("sharing/readers", readers, name="scope-readers"),
]
