"""Profiles: a card for each person in each scope, with pinning, correcting and removing."""

from dataclasses import dataclass

from django.db.models import Exists, IntegerField, OuterRef
from django.db.models.functions import Cast
from django.http import HttpResponse
from django.urls import path

from accounts.models import Scope
from context.models import ProfileEntry
from context.profile import edits
from context.profile.entries import Entry, entries_of, in_force
from context.profile.people import MAY_BE_USER, UNNAMED, Person, speakers_in
from context.profile.serializers import ENTRY_CHARS, ProfileCorrectionSerializer, ProfileMarksSerializer
from core import limits
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, Undo, action, page
from facts.models import Name
from memories.models import Memory
from web.fields import Input, Text

SCOPES_A_PAGE = 12
CARDS = 60
# Of one scope. Searching by name reaches any.
SPEAKERS = 1_000


class PeopleFilters(Input):
    q = Text(limits.NAME_CHARS, default="", allow_blank=True)


@dataclass(frozen=True)
class Card:
    person: Person
    entries: list[Entry]

    @property
    def kinds(self) -> list[tuple[str, list[Entry]]]:
        kept = [entry for entry in self.entries if not entry.removed]
        groups = [(label, [each for each in kept if each.kind == kind]) for kind, label in ProfileEntry.Kind.choices]
        return [(str(label), entries) for label, entries in groups if entries]

    @property
    def removed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.removed]


@page
def profiles(visit: PageRequest) -> HttpResponse:
    typed = visit.query(PeopleFilters)["q"].strip()
    turns = Memory.objects.filter(MAY_BE_USER)
    turns = turns.filter(speaker__icontains=typed) if typed else turns
    has_entries = Cast(Exists(ProfileEntry.objects.filter(scope=OuterRef("pk"))), IntegerField())
    scopes = Scope.objects.filter(Exists(turns.filter(scope=OuterRef("pk"))), pk__in=visit.scope_ids)
    listing = visit.page(scopes.annotate(has_entries=has_entries), ["-has_entries", "name"], SCOPES_A_PAGE)
    scope_ids = [scope.pk for scope in listing.rows]
    if typed:
        named = turns.filter(scope__in=scope_ids).values_list("speaker", "scope").distinct()[:SPEAKERS]
        speakers = [Person(speaker, scope_id, in_sub_scope=False) for speaker, scope_id in named]
    else:
        speakers = speakers_in(scope_ids, SPEAKERS)
    people = sorted(_known(visit, speakers), key=lambda each: (scope_ids.index(each.scope_id), each.speaker.lower()))
    cards = [Card(person, _entries(visit, person)) for person in people[:CARDS]]
    shown = {"cards": [card for card in cards if card.entries], "is_cut": len(people) > CARDS}
    return visit.render("profiles/profiles.html", listing=listing, typed=typed, unnamed=UNNAMED, **shown)


def _entries(visit: PageRequest, person: Person) -> list[Entry]:
    entries = entries_of(visit.actor, [person.scope_id], person.speaker)
    return [*in_force(entries), *(entry for entry in entries if entry.removed)]


def _known(visit: PageRequest, speakers: list[Person]) -> list[Person]:
    """Those who have sentences or facts, each under one spelling."""
    people = {(person.scope_id, person.key): person for person in speakers}
    place = {"team": visit.team, "scope__in": {scope_id for scope_id, _ in people}}
    keys = {key for _, key in people}
    known = {
        *ProfileEntry.objects.filter(person__in=keys, **place).values_list("scope", "person").distinct(),
        *Name.objects.filter(digest__in=keys, **place).values_list("scope", "digest"),
    }
    return [person for address, person in people.items() if address in known]


@page
def correction_form(visit: PageRequest, id: str) -> HttpResponse:
    return visit.render("profiles/correct.html", entry=edits.find_entry(visit.actor, id).entry, most=ENTRY_CHARS)


@action
def mark(visit: PageRequest, id: str) -> ActionResult:
    marks = visit.form(ProfileMarksSerializer)
    edits.mark(visit.actor, id, **marks)
    if marks.get("removed"):
        again = Undo(visit.url("profile-mark", id), {"removed": "false"})
        return ActionResult("Removed from the profile. Its source stays.", undo=again)
    if "removed" in marks:
        return ActionResult("It is back in the profile.")
    return ActionResult("Pinned. It comes first, and sleep keeps it." if marks.get("pinned") else "Unpinned.")


@action
def correct(visit: PageRequest, id: str) -> ActionResult:
    before = edits.find_entry(visit.actor, id).entry.text
    corrected = edits.correct(visit.actor, id, visit.form(ProfileCorrectionSerializer)["text"])
    return ActionResult("Corrected.", undo=Undo(visit.url("profile-correct", corrected), {"text": before}))


urlpatterns = [
    path("profiles", profiles, name="profiles"),
    path("profiles/entries/<str:id>", correction_form, name="profile-correct-form"),
    path("profiles/entries/<str:id>/mark", mark, name="profile-mark"),
    path("profiles/entries/<str:id>/correct", correct, name="profile-correct"),
]
