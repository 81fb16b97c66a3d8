"""Setting, reading, ending and retracting facts."""

from functools import partial
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.rest import Call, endpoint, reveal_field, scope_field, scopes_field
from core import limits
from core.api.fields import Input, Moment, Number, Text
from core.api.paging import PageQuery
from core.errors import Invalid
from facts import lookup, retracting, searching
from facts.api.shapes import FactSerializer, show_facts, show_relations
from facts.setting import set_fact
from facts.statements import Statement
from facts.statistics import statistics


class StatementDetails(Input):
    category = Text(limits.NAME_CHARS, required=False, allow_blank=True)
    confidence = Number(min_value=0, max_value=1, required=False, help_text="Default 0.9.")
    permanent = serializers.BooleanField(required=False, help_text="It has always held, as a birthday does.")
    valid_from = Moment(required=False, help_text="Default now.")
    valid_to = Moment(required=False, help_text="The first moment at which it no longer holds.")
    scope = scope_field()


class FactValue(Text):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).lower() if isinstance(data, bool) else data)


class NewFact(StatementDetails):
    misnomers = {"subject": "entity", "attribute": "key", "predicate": "key", "object": "value", "as_of": "valid_from"}

    entity = Text(limits.NAME_CHARS)
    key = Text(limits.NAME_CHARS)
    value = FactValue(limits.FACT_VALUE_CHARS)


class WhenQuery(Input):
    scope = scopes_field()
    as_of = Moment(required=False, help_text="What held at this moment.")
    known_at = Moment(required=False, help_text="Answer from what was known at this moment.")


class TimelineQuery(WhenQuery, PageQuery):
    category = Text(limits.NAME_CHARS, required=False)
    history = serializers.BooleanField(default=False, help_text="Past and future values too.")


class FactQuery(TimelineQuery):
    misnomers = {"query": "q", "search": "q", "n": "limit", "subject": "entity"}

    entity = Text(limits.NAME_CHARS, required=False)
    key = Text(limits.NAME_CHARS, required=False)
    q = Text(limits.QUERY_CHARS, required=False, help_text="Search by words and meaning: one page, best first.")
    reveal = reveal_field()


class FactLookupQuery(WhenQuery):
    entity = Text(limits.NAME_CHARS)
    key = Text(limits.NAME_CHARS)
    reveal = reveal_field()


class FactScopesQuery(Input):
    scope = scopes_field()


class Ending(Input):
    misnomers = {"at": "valid_to"}

    valid_to = Moment(required=False, help_text="Default now.")


class FactPage(serializers.Serializer):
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


def given(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: values[name] for name in names if name in values}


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
    uid = call.once(lambda: str(retracting.end(call.actor, id, at, is_relation=is_relation).uid))
    return _written(call, uid, is_relation)


def retract_once(call: Call, id: str, *, is_relation: bool = False) -> Response:
    call.once(lambda: retracting.retract(call.actor, id, is_relation=is_relation))
    return Response(status=204)


def _written(call: Call, uid: str, is_relation: bool, status: int = 200) -> Response:
    show = show_relations if is_relation else show_facts
    return Response(show(call.actor, [lookup.last_known(call.actor, uid)])[0], status=status)


class Facts(APIView):
    @endpoint("list_facts", {200: FactPage}, query=FactQuery)
    def get(self, call: Call) -> Response:
        """Current values, unless `as_of` or `history` says otherwise. A key's values come oldest first."""
        query = call.query
        filters = given(query, "entity", "key", "category", "as_of", "known_at", "history")
        facts = lookup.read_facts(call.actor, query.get("scope"), **filters).values_only()
        if "q" not in query:
            return call.page(facts, lookup.BY_TIMELINE, partial(show_facts, call.actor))
        if "cursor" in query:
            raise Invalid.field("cursor", "A search with q has one page. Raise limit for more.")
        found = searching.search_facts(facts, query["q"], query["limit"])
        return Response({"results": show_facts(call.actor, found.facts), "next": None, "degraded": found.degraded})

    @endpoint("set_fact", {201: FactSerializer, 200: FactSerializer}, body=NewFact, writes=True)
    def post(self, call: Call) -> Response:
        """A new value closes the one before it. The answer is 200 where it only confirms what was known."""
        return set_once(call, call.body["entity"], call.body["key"], call.body["value"])


class FactLookup(APIView):
    @endpoint("look_up_fact", {200: FactSerializer}, query=FactLookupQuery, ambiguous=True)
    def get(self, call: Call) -> Response:
        """The one value of an entity's key. Of several scopes the caller's own wins, or a 409 asks for `scope`."""
        query = call.query
        when = given(query, "as_of", "known_at")
        fact = lookup.look_up(call.actor, query["entity"], query["key"], query.get("scope"), **when)
        return Response(show_facts(call.actor, [fact])[0])


class FactStatistics(APIView):
    @endpoint("count_facts", {200: FactStatisticsSerializer}, query=FactScopesQuery)
    def get(self, call: Call) -> Response:
        """How much is known, and how much waits for a decision."""
        return Response(FactStatisticsSerializer(statistics(call.actor, call.query.get("scope"))).data)


class OneFact(APIView):
    @endpoint("get_fact", {200: FactSerializer}, as_stored=True)
    def get(self, call: Call, id: str) -> Response:
        """One fact, whether or not it still holds."""
        return Response(show_facts(call.actor, [lookup.find_fact(call.actor, id)])[0])

    @endpoint("retract_fact", {204: None}, writes=True)
    def delete(self, call: Call, id: str) -> Response:
        """It was wrong. It leaves the history, and the value before it returns."""
        return retract_once(call, id)


class EndOfFact(APIView):
    @endpoint("end_fact", {200: FactSerializer}, body=Ending, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """It stopped holding. It stays in the history, and no earlier value returns."""
        return end_once(call, id)


urlpatterns = [
    path("facts", Facts.as_view()),
    path("facts/lookup", FactLookup.as_view()),
    path("facts/stats", FactStatistics.as_view()),
    path("facts/<str:id>", OneFact.as_view()),
    path("facts/<str:id>/end", EndOfFact.as_view()),
]
