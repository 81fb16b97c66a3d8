"""REST views that set, read, end and retract facts."""

from functools import partial

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from core import limits
from core.errors import Invalid
from facts import edits, lookup, search
from facts.edits import set_fact
from facts.serializers import (
    EndingSerializer,
    FactQuery,
    FactSerializer,
    NewFactSerializer,
    WhenQuery,
    given,
    show_facts,
    show_relations,
)
from facts.statements import Statement
from facts.statistics import statistics
from web.endpoint import Call, endpoint, reveal_field, scopes_field
from web.fields import Input, Text


class FactLookupQuery(WhenQuery):
    entity = Text(limits.NAME_CHARS)
    key = Text(limits.NAME_CHARS)
    reveal = reveal_field()


class FactScopesQuery(Input):
    scope = scopes_field()


class FactPageSerializer(serializers.Serializer):
    results = FactSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    degraded = serializers.ListField(child=serializers.CharField(), required=False, help_text="Only with `q`.")


class FactStatisticsSerializer(serializers.Serializer):
    facts = serializers.IntegerField(help_text="Those that hold now.")
    relations = serializers.IntegerField(help_text="Those that hold now.")
    entities = serializers.IntegerField(help_text="Those with a fact or relation that holds now.")
    permanent = serializers.IntegerField()
    past = serializers.IntegerField(help_text="Facts and relations that no longer hold.")
    upcoming = serializers.IntegerField(help_text="Facts and relations that do not hold yet.")
    mean_confidence = serializers.FloatField(allow_null=True)
    categories = serializers.DictField(child=serializers.IntegerField(), help_text="The largest ones.")
    conflicts = serializers.IntegerField()
    held_for_review = serializers.IntegerField()


def set_once(call: Call, entity: str, key: str, value: str, *, is_relation: bool = False) -> Response:
    details = given(call.body, "confidence", "permanent", "valid_from", "valid_to")
    category = call.body.get("category", "").strip()
    statement = Statement(entity, key, value, is_relation=is_relation, category=category, **details)

    def write() -> tuple[str, bool]:
        written = set_fact(call.actor, statement, call.body.get("scope"))
        return str(written.fact.uid), written.confirmed

    uid, confirmed = call.once(write)
    return _written(call, uid, is_relation, status=200 if confirmed else 201)


def end_once(call: Call, id: str, *, is_relation: bool = False) -> Response:
    at = call.body.get("valid_to")
    uid = call.once(lambda: str(edits.end(call.actor, id, at, is_relation=is_relation).uid))
    return _written(call, uid, is_relation)


def retract_once(call: Call, id: str, *, is_relation: bool = False) -> Response:
    call.once(lambda: edits.retract(call.actor, id, is_relation=is_relation))
    return Response(status=204)


def _written(call: Call, uid: str, is_relation: bool, status: int = 200) -> Response:
    show = show_relations if is_relation else show_facts
    return Response(show(call.actor, [lookup.last_known(call.actor, uid)])[0], status=status)


class FactListView(APIView):
    @endpoint("list_facts", {200: FactPageSerializer}, query=FactQuery)
    def get(self, call: Call) -> Response:
        """Current values, unless `as_of` or `history` says otherwise. A key's values come oldest first."""
        query = call.query
        filters = given(query, "entity", "key", "category", "as_of", "known_at", "history")
        facts = lookup.read_facts(call.actor, query.get("scope"), **filters).values_only()
        if "q" not in query:
            return call.page(facts, lookup.BY_TIMELINE, partial(show_facts, call.actor))
        if "cursor" in query:
            raise Invalid.field("cursor", "A search with q has one page. Raise limit for more.")
        found = search.search_facts(facts, query["q"], query["limit"])
        return Response({"results": show_facts(call.actor, found.facts), "next": None, "degraded": found.degraded})

    @endpoint("set_fact", {201: FactSerializer, 200: FactSerializer}, body=NewFactSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """A new value closes the one before it. The answer is 200 where it only confirms what was known."""
        return set_once(call, call.body["entity"], call.body["key"], call.body["value"])


class FactLookupView(APIView):
    @endpoint("look_up_fact", {200: FactSerializer}, query=FactLookupQuery, ambiguous=True)
    def get(self, call: Call) -> Response:
        """The one value of an entity's key. Of several scopes the caller's own wins, or a 409 asks for `scope`."""
        query = call.query
        when = given(query, "as_of", "known_at")
        fact = lookup.look_up(call.actor, query["entity"], query["key"], query.get("scope"), **when)
        return Response(show_facts(call.actor, [fact])[0])


class FactStatisticsView(APIView):
    @endpoint("count_facts", {200: FactStatisticsSerializer}, query=FactScopesQuery)
    def get(self, call: Call) -> Response:
        """How much is known, and how much waits for a decision."""
        return Response(FactStatisticsSerializer(statistics(call.actor, call.query.get("scope"))).data)


class FactDetailView(APIView):
    @endpoint("get_fact", {200: FactSerializer}, as_stored=True)
    def get(self, call: Call, id: str) -> Response:
        """One fact, whether or not it still holds."""
        return Response(show_facts(call.actor, [lookup.find_fact(call.actor, id)])[0])

    @endpoint("retract_fact", {204: None}, writes=True)
    def delete(self, call: Call, id: str) -> Response:
        """It was wrong. It leaves the history, and the value before it returns."""
        return retract_once(call, id)


class EndFactView(APIView):
    @endpoint("end_fact", {200: FactSerializer}, body=EndingSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """It stopped holding. It stays in the history, and no earlier value returns."""
        return end_once(call, id)


urlpatterns = [
    path("facts", FactListView.as_view()),
    path("facts/lookup", FactLookupView.as_view()),
    path("facts/stats", FactStatisticsView.as_view()),
    path("facts/<str:id>", FactDetailView.as_view()),
    path("facts/<str:id>/end", EndFactView.as_view()),
]
