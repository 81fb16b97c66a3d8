from typing import Any

from django.db.models import prefetch_related_objects
from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from core import limits
from facts import entities
from facts.models import Entity, Fact
from facts.serializers import EntityAliasSerializer, EntityMergeSerializer, EntitySerializer
from facts.statistics import counts_by_entity
from web.endpoint import Call, endpoint, scopes_field
from web.fields import Text
from web.pagination import PageQuery, list_of


class EntityQuery(PageQuery):
    misnomers = {"entity": "name", "query": "q"}

    scope = scopes_field()
    name = Text(limits.QUERY_CHARS, required=False, help_text="A whole name or alias.")
    q = Text(limits.QUERY_CHARS, required=False, help_text="Part of a name or alias.")


def show_entities(rows: list[Entity]) -> Any:
    prefetch_related_objects(rows, "names")
    facts, relations = counts_by_entity(Fact.objects.current(), rows)
    return EntitySerializer(rows, many=True, context={"facts": facts, "relations": relations}).data


def _one(call: Call, id: str) -> Response:
    return Response(show_entities([entities.find_entity(call.actor, id, lapsed_too=True)])[0])


class EntityListView(APIView):
    @endpoint("list_entities", {200: list_of(EntitySerializer)}, query=EntityQuery)
    def get(self, call: Call) -> Response:
        """The entities that have facts or relations, newest first."""
        query = call.query
        found = entities.list_entities(
            call.actor, query.get("scope"), name=query.get("name"), containing=query.get("q")
        )
        return call.page(found, ["-id"], show_entities)


class EntityDetailView(APIView):
    @endpoint("get_entity", {200: EntitySerializer})
    def get(self, call: Call, id: str) -> Response:
        """One entity."""
        return Response(show_entities([entities.find_entity(call.actor, id)])[0])


class AliasView(APIView):
    @endpoint("add_alias", {200: EntitySerializer}, body=EntityAliasSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Give an entity another name. One that names another entity of its scope is a 409."""
        return _one(call, call.once(lambda: str(entities.add_alias(call.actor, id, call.body["alias"]).uid)))

    @endpoint("remove_alias", {200: EntitySerializer}, query=EntityAliasSerializer, writes=True)
    def delete(self, call: Call, id: str) -> Response:
        """Take an alias away. What was said under it stays with the entity."""
        return _one(call, call.once(lambda: str(entities.remove_alias(call.actor, id, call.query["alias"]).uid)))


class MergeEntityView(APIView):
    @endpoint("merge_entity", {200: EntitySerializer}, body=EntityMergeSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Merge this entity into another of its scope, which takes its facts, relations and names."""
        return _one(call, call.once(lambda: str(entities.merge_entities(call.actor, id, call.body["into"]).uid)))


urlpatterns = [
    path("entities", EntityListView.as_view()),
    path("entities/<str:id>", EntityDetailView.as_view()),
    path("entities/<str:id>/aliases", AliasView.as_view()),
    path("entities/<str:id>/merge", MergeEntityView.as_view()),
]
