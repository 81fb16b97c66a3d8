"""The erase pages, for memories, an entity, a procedure, a scope or a subject. Each shows first what would go."""

from typing import Any

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from core import limits
from core.errors import Invalid
from core.text import counted, fold
from dashboard.page_request import PAGE_ROWS, PageRequest
from dashboard.pages.procedures.lookup import procedure_at
from dashboard.views import ActionResult, action, page
from erase import entity, memory, procedure, scope, subject
from erase.serializers import MOST_ALIASES
from facts.entities import find_entity
from memories.lookup import find_memories
from memories.models import Memory
from web.fields import Input, Items, Text


class MemoryIdsSerializer(Input):
    ids = Items(serializers.UUIDField(), PAGE_ROWS, default=list)
    later_versions = serializers.BooleanField(default=False)
    copies = serializers.BooleanField(default=False)
    # Whether it was asked for on the memory's own page.
    leave = serializers.BooleanField(default=False)


class EraseOptionsSerializer(Input):
    sub_scopes = serializers.BooleanField(default=False)
    copies = serializers.BooleanField(default=False)


class ScopePreviewSerializer(EraseOptionsSerializer):
    name = Text(limits.NAME_CHARS)


class ScopeConfirmationSerializer(EraseOptionsSerializer):
    scope = Text(limits.NAME_CHARS)
    typed = Text(limits.NAME_CHARS)


class SubjectPreviewSerializer(Input):
    name = Text(limits.NAME_CHARS)
    aliases = Text(limits.NAME_CHARS * MOST_ALIASES, default="", allow_blank=True)
    known_aliases = serializers.BooleanField(default=False)


class SubjectConfirmationSerializer(SubjectPreviewSerializer):
    typed = Text(limits.NAME_CHARS)


@page
def memories_form(visit: PageRequest) -> HttpResponse:
    asked = visit.query(MemoryIdsSerializer)
    chosen, along = _selection(visit, asked)
    found = memory.preview(visit.actor, chosen, **along)
    return visit.render("erase/memories.html", memories=chosen, preview=found, leave=asked["leave"], **along)


@action
def erase_memories(visit: PageRequest) -> ActionResult:
    asked = visit.form(MemoryIdsSerializer)
    chosen, along = _selection(visit, asked)
    count = memory.erase_memories(visit.actor, chosen, **along)
    return ActionResult(
        f"Erased {counted(count, 'memory', 'memories')}.", to=visit.url("memories") if asked["leave"] else ""
    )


@page
def entity_form(visit: PageRequest, id: str) -> HttpResponse:
    found = find_entity(visit.actor, id, lapsed_too=True)
    return visit.render("erase/entity.html", entity=found, preview=entity.preview(visit.actor, found))


@action
def erase_entity(visit: PageRequest, id: str) -> ActionResult:
    entity.erase_entity(visit.actor, find_entity(visit.actor, id, lapsed_too=True))
    return ActionResult("Erased the entity.", to=visit.url("fact-entities"))


@page
def procedure_form(visit: PageRequest, uid: str) -> HttpResponse:
    found = procedure_at(visit, uid)
    return visit.render("erase/procedure.html", procedure=found, preview=procedure.preview(visit.actor, found))


@action
def erase_procedure(visit: PageRequest, uid: str) -> ActionResult:
    procedure.erase_procedure(visit.actor, procedure_at(visit, uid))
    return ActionResult("Erased the procedure.", to=visit.url("procedures"))


@page
def scope_form(visit: PageRequest) -> HttpResponse:
    asked = visit.query(ScopePreviewSerializer)
    found = scope.preview(visit.actor, **asked)
    counts = dict(sorted(found["counts"].items(), key=lambda item: (item[0] == "other", -item[1])))
    return visit.render("erase/scope.html", preview=found, counts=counts, asked=asked)


@action
def erase_scope(visit: PageRequest) -> ActionResult:
    asked = visit.form(ScopeConfirmationSerializer)
    if asked["typed"].strip() != asked["scope"]:
        raise Invalid("That is not this scope's name. Nothing was erased.", fields={"typed": ["Type its full name."]})
    scope.start(visit.actor, asked["scope"], sub_scopes=asked["sub_scopes"], copies=asked["copies"])
    return ActionResult("The scope is being erased.")


@page
def subject_form(visit: PageRequest) -> HttpResponse:
    visit.actor.require_writer()
    return visit.render("erase/subject_form.html")


@action
def preview_subject(visit: PageRequest) -> HttpResponse:
    """Posted, so that the name gets into no address, and so into no browser's history or proxy's log."""
    asked = visit.form(SubjectPreviewSerializer)
    return visit.render("erase/subject.html", asked=asked, preview=subject.preview(visit.actor, _request(asked)))


@action
def erase_subject(visit: PageRequest) -> ActionResult:
    asked = visit.form(SubjectConfirmationSerializer)
    if fold(asked["typed"]) != fold(asked["name"]):
        raise Invalid("That is not the name. Nothing was erased.", fields={"typed": ["Type the whole name."]})
    subject.start(visit.actor, _request(asked))
    return ActionResult("The erasure has begun.", to=visit.url("data-scopes", scope=""))


def _selection(visit: PageRequest, asked: dict[str, Any]) -> tuple[list[Memory], dict[str, bool]]:
    visit.actor.require_writer()
    if not asked["ids"]:
        raise Invalid("Select at least one memory first.")
    chosen = find_memories(visit.actor, list(dict.fromkeys(asked["ids"])))
    return chosen, {name: asked[name] for name in ("later_versions", "copies")}


def _request(asked: dict[str, Any]) -> subject.SubjectRequest:
    """In all scopes, whatever the switcher is set to."""
    aliases = [line.strip() for line in asked["aliases"].splitlines() if line.strip()]
    if len(aliases) > MOST_ALIASES:
        raise Invalid.field("aliases", f"Give at most {MOST_ALIASES} other names.")
    return subject.SubjectRequest(asked["name"], ["*"], aliases, asked["known_aliases"])


urlpatterns = [
    path("memories/erasing", memories_form, name="memories-erase-form"),
    path("memories/erase", erase_memories, name="memories-erase"),
    path("facts/entities/<str:id>/erasing", entity_form, name="entity-erase-form"),
    path("facts/entities/<str:id>/erase", erase_entity, name="entity-erase"),
    path("procedures/<str:uid>/erasing", procedure_form, name="procedure-erase-form"),
    path("procedures/<str:uid>/erase", erase_procedure, name="procedure-erase"),
    path("data/erase", scope_form, name="data-erase"),
    path("data/erase/start", erase_scope, name="data-start-erasing"),
    path("data/erase-subject", subject_form, name="subject-erase-form"),
    path("data/erase-subject/preview", preview_subject, name="subject-erase-preview"),
    path("data/erase-subject/start", erase_subject, name="subject-erase"),
]
