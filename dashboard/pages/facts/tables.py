"""The lists of facts, of relations and of entities."""

from typing import Any

from django.db.models import F, Q
from django.db.models.functions import Lower
from django.http import HttpResponse
from rest_framework import serializers

from core import limits
from dashboard.page_request import PageRequest
from dashboard.pages.facts.moments import TimeFilter, url_at
from dashboard.pages.facts.rows import rows_of
from dashboard.views import page
from facts import lookup
from facts.entities import list_entities
from facts.links import occurs_in
from facts.models import Entity, Fact
from facts.models.timelines import FactQuerySet
from facts.search import search_facts
from facts.serializers import EntitySerializer
from facts.statistics import counts_by_entity, statistics
from web.fields import Input, Text

# By name, so that a row keeps its place when its value is edited.
ALPHABETICAL = ("entity_name", "key_name", "slot_id", "valid_from")


class TableQuery(Input):
    q = Text(limits.QUERY_CHARS, required=False, allow_blank=True)
    category = Text(limits.NAME_CHARS, required=False)
    history = serializers.BooleanField(default=False)


@page
def facts(visit: PageRequest) -> HttpResponse:
    return _table(visit, "fact", counts=statistics(visit.actor, visit.scopes))


@page
def relations(visit: PageRequest) -> HttpResponse:
    return _table(visit, "relation")


def _table(visit: PageRequest, kind: str, **context: Any) -> HttpResponse:
    query, moments = visit.query(TableQuery), TimeFilter.of(visit)
    found = lookup.read_facts(
        visit.actor, visit.scopes, category=query.get("category"), history=query["history"], **moments.arguments
    )
    found = found.relations() if kind == "relation" else found.values_only()
    found = found.annotate(entity_name=Lower("slot__entity__name"), key_name=F("slot__key"))
    degraded: list[str] = []
    matches: list[Fact] = []
    if text := query.get("q", "").strip():
        matches, degraded = _search(found, text)
        listing = visit.page_of_ranked(matches)
    else:
        listing = visit.page(found, ALPHABETICAL)
    return visit.render(
        "facts/table.html",
        kind=kind,
        tab=kind,
        query=query,
        moments=moments,
        listing=listing,
        rows=rows_of(visit, listing.rows, moments),
        cut_at=len(matches) if len(matches) == limits.RECALL_RESULTS else None,
        degraded=degraded,
        **context,
    )


def _search(found: FactQuerySet, text: str) -> tuple[list[Fact], list[str]]:
    """What has the very letters comes first, since a half-typed word has no meaning yet."""
    has_letters = Q()
    for column in ("slot__entity__name", "slot__key", "value", "slot__object__name"):
        has_letters |= Q(**{f"{column}__icontains": text})
    literal = list(found.filter(has_letters).order_by(*ALPHABETICAL)[: limits.RECALL_RESULTS])
    related = search_facts(found, text, limits.RECALL_RESULTS)
    return list(dict.fromkeys([*literal, *related.facts]))[: limits.RECALL_RESULTS], related.degraded


@page
def entities(visit: PageRequest) -> HttpResponse:
    query, moments = visit.query(TableQuery), TimeFilter.of(visit)
    holding = lookup.read_facts(visit.actor, visit.scopes, **moments.arguments)
    found = list_entities(visit.actor, visit.scopes, containing=query.get("q"), known_at=moments.known_at)
    if moments.as_of:
        found = found.filter(occurs_in(holding))
    listing = visit.page(found.annotate(folded=Lower("name")).prefetch_related("names"), ("folded", "id"))
    values, links = counts_by_entity(holding, listing.rows)
    rows = [
        {
            "entity": each,
            "url": url_at(visit, "entity", each.uid),
            "aliases": aliases_of(each),
            "facts": values[each.pk],
            "relations": links[each.pk],
        }
        for each in listing.rows
    ]
    return visit.render("facts/entities.html", tab="entity", query=query, moments=moments, listing=listing, rows=rows)


def aliases_of(entity: Entity) -> list[str]:
    return EntitySerializer().get_aliases(entity)
