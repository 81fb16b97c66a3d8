"""An entity's page, its aliases, and merging it into another."""

from django.db.models import BooleanField, ExpressionWrapper, F, Q
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import redirect

from accounts.models import Level
from accounts.scope_names import EVERYTHING
from core.errors import Conflict, NotFound
from dashboard.page_request import PageRequest
from dashboard.pages.facts.moments import TimeFilter, url_at
from dashboard.pages.facts.rows import rows_of
from dashboard.pages.facts.tables import TableQuery, aliases_of
from dashboard.pages.facts.timeline import lay_out
from dashboard.views import ActionResult, action, page
from facts import entities
from facts.links import pointing_at
from facts.matches import likely_matches
from facts.models import Entity, Fact, Slot
from facts.models.timelines import FactQuerySet
from facts.serializers import EntityAliasSerializer, EntityMergeSerializer

VALUES_ON_A_PAGE = 100
MERGE_CHOICES = 8
NAMESAKES = 8


@page
def entity(visit: PageRequest, id: str) -> HttpResponse:
    found, moments = _find(visit, id), TimeFilter.of(visit)
    about = _about(visit, found, moments)
    known = about.known(moments.known_at).annotate(
        is_relation=ExpressionWrapper(Q(slot__object__isnull=False), BooleanField()), key_name=F("slot__key")
    )
    listing = visit.page(known, ("is_relation", "key_name", "slot_id", "-valid_from"), VALUES_ON_A_PAGE)
    if not listing.rows and not about.known().exists():
        # Its last fact was retracted or forgotten, perhaps from this very page.
        return redirect(url_at(visit, "fact-entities"))
    rows = rows_of(visit, listing.rows, moments, with_sources=True)
    namesakes = entities.list_entities(visit.actor, [EVERYTHING], name=found.name, known_at=moments.known_at)
    return visit.render(
        "facts/entity.html",
        entity=found,
        aliases=aliases_of(found),
        namesakes=namesakes.exclude(pk=found.pk).order_by("scope__name")[:NAMESAKES],
        moments=moments,
        listing=listing,
        timeline=lay_out(rows, moments.shown, found.pk),
        graph_url=url_at(
            visit,
            "fact-graph",
            entity=found.name,
            scope=visit.scope if found.scope_id in visit.scope_ids else found.scope.name,
        ),
        may_change=found.scope_id in visit.writable,
    )


def _about(visit: PageRequest, found: Entity, moments: TimeFilter) -> FactQuerySet:
    """Its own facts, its relations in both directions, and the facts that have it as their value."""
    visible = Fact.objects.visible_to(visit.actor)
    in_view = visible.filter(scope__in={found.scope_id, *visit.scope_ids})
    naming = pointing_at(found, in_view, moments.known_at).values_list("pk", flat=True)
    slots = Slot.objects.filter(Q(entity=found) | Q(object=found)).values_list("pk", flat=True)
    return visible.filter(Q(slot__in=list(slots)) | Q(pk__in=list(naming)))


def _find(visit: PageRequest, id: str) -> Entity:
    try:
        return entities.find_entity(visit.actor, id, lapsed_too=True)
    except NotFound:
        raise NotFound("There is no such entity that you may see. It may have been merged into another.") from None


@action
def add_alias(visit: PageRequest, id: str) -> ActionResult:
    try:
        entities.add_alias(visit.actor, id, visit.form(EntityAliasSerializer)["alias"])
    except Conflict as conflict:
        if conflict.code != "name_taken":
            raise
        raise Conflict("Another entity has that name. If the two are the same, merge them.") from None
    return ActionResult("Alias added.")


@action
def remove_alias(visit: PageRequest, id: str) -> ActionResult:
    entities.remove_alias(visit.actor, id, visit.form(EntityAliasSerializer)["alias"])
    return ActionResult("Alias removed.")


@page
def merge_form(visit: PageRequest, id: str) -> HttpResponse:
    found = _find(visit, id)
    visit.actor.require(Level.WRITE, found.scope)
    typed = visit.query(TableQuery).get("q")
    likely = [] if typed else likely_matches(found, MERGE_CHOICES)
    others = entities.list_entities(visit.actor, [found.scope.name], containing=typed).filter(scope=found.scope)
    others = others.exclude(pk__in=[found.pk, *(match.entity.pk for match in likely)]).order_by(Lower("name"))
    return visit.render("facts/merge.html", entity=found, likely=likely, choices=others[: MERGE_CHOICES - len(likely)])


@action
def merge(visit: PageRequest, id: str) -> ActionResult:
    kept = entities.merge_entities(visit.actor, id, visit.form(EntityMergeSerializer)["into"])
    return ActionResult("Merged.", to=visit.url("entity", kept.uid))
