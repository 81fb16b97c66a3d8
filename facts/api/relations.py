"""REST views that write, list, end and retract relations."""

from functools import partial

from django.db.models import Q
from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from core import limits
from facts import lookup
from facts.api.facts import end_once, retract_once, set_once
from facts.serializers import (
    EndingSerializer,
    NewRelationSerializer,
    RelationSerializer,
    TimelineQuery,
    given,
    show_relations,
)
from web.endpoint import Call, endpoint
from web.fields import Text
from web.pagination import list_of


class RelationQuery(TimelineQuery):
    entity = Text(limits.NAME_CHARS, required=False, help_text="At either end.")
    subject = Text(limits.NAME_CHARS, required=False)
    predicate = Text(limits.NAME_CHARS, required=False)
    object = Text(limits.NAME_CHARS, required=False)


class RelationListView(APIView):
    @endpoint("list_relations", {200: list_of(RelationSerializer)}, query=RelationQuery)
    def get(self, call: Call) -> Response:
        """Those that hold now, unless `as_of` or `history` says otherwise."""
        actor, query = call.actor, call.query
        filters = given(query, "category", "as_of", "known_at", "history")
        relations = lookup.read_facts(
            actor, query.get("scope"), entity=query.get("subject"), key=query.get("predicate"), **filters
        ).relations()
        if "object" in query:
            relations = relations.filter(slot__object__in=lookup.entities_called(actor, query["object"]))
        if "entity" in query:
            called = lookup.entities_called(actor, query["entity"])
            relations = relations.filter(Q(slot__entity__in=called) | Q(slot__object__in=called))
        return call.page(relations, lookup.BY_TIMELINE, partial(show_relations, actor))

    @endpoint("relate", {201: RelationSerializer, 200: RelationSerializer}, body=NewRelationSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """A predicate can have many objects. A past `valid_to` alone says that it held until then."""
        return set_once(call, call.body["subject"], call.body["predicate"], call.body["object"], is_relation=True)


class RelationDetailView(APIView):
    @endpoint("get_relation", {200: RelationSerializer})
    def get(self, call: Call, id: str) -> Response:
        """One relation, whether or not it still holds."""
        return Response(show_relations(call.actor, [lookup.find_fact(call.actor, id, is_relation=True)])[0])

    @endpoint("retract_relation", {204: None}, writes=True)
    def delete(self, call: Call, id: str) -> Response:
        """It was wrong, and leaves the history."""
        return retract_once(call, id, is_relation=True)


class EndRelationView(APIView):
    @endpoint("end_relation", {200: RelationSerializer}, body=EndingSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """It stopped holding, and stays in the history."""
        return end_once(call, id, is_relation=True)


urlpatterns = [
    path("relations", RelationListView.as_view()),
    path("relations/<str:id>", RelationDetailView.as_view()),
    path("relations/<str:id>/end", EndRelationView.as_view()),
]
