"""REST views of conflicts and doubtful statements, and of deciding on them."""

from functools import partial
from typing import Any

from django.db.models import prefetch_related_objects
from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Actor
from core.ids import find_by_id, missing
from facts import conflicts, review
from facts.models import Assertion
from facts.serializers import (
    FactSerializer,
    FactSourceSerializer,
    RelationSerializer,
    StartField,
    show_facts,
    show_relations,
    show_sources,
)
from web.endpoint import Call, endpoint, scopes_field
from web.fields import Label, Moment
from web.pagination import PageQuery, list_of

NEWEST_FIRST = ("-id",)


class WaitingQuery(PageQuery):
    scope = scopes_field()


class _ClaimSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    scope = serializers.CharField(source="scope.name")
    entity = serializers.CharField(source="slot.entity.name", help_text="In a relation, the subject.")
    key = serializers.CharField(source="slot.key", help_text="In a relation, the predicate.")
    value = serializers.SerializerMethodField("value_or_object", help_text="In a relation, the object.")
    is_relation = serializers.SerializerMethodField()
    ends = serializers.BooleanField(help_text="It says that this no longer holds.")
    valid_from = StartField(allow_null=True)
    valid_to = Moment(allow_null=True)
    category = Label()
    confidence = serializers.FloatField(allow_null=True)

    def value_or_object(self, assertion: Assertion) -> str:
        return assertion.slot.object.name if assertion.slot.object else assertion.value

    def get_is_relation(self, assertion: Assertion) -> bool:
        return assertion.slot.object_id is not None


class WaitingStatementSerializer(_ClaimSerializer):
    sources = FactSourceSerializer(many=True)


class FactConflictSerializer(WaitingStatementSerializer):
    fact = FactSerializer(allow_null=True, help_text="The fact that it contradicts.")
    relation = RelationSerializer(allow_null=True, help_text="Or the relation.")


class DisagreementSerializer(serializers.Serializer):
    entity = serializers.CharField()
    key = serializers.CharField()
    facts = FactSerializer(many=True)


class FactConflictPageSerializer(serializers.Serializer):
    results = FactConflictSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    disagreements = DisagreementSerializer(many=True, help_text="Between scopes. On the first page only.")
    more_disagreements = serializers.BooleanField(help_text="Whether there are more of them than `limit`.")


def show_waiting(actor: Actor, assertions: list[Assertion]) -> list[dict[str, Any]]:
    prefetch_related_objects(assertions, "scope", "slot__entity", "slot__object")
    sources = show_sources(actor, [each.pk for each in assertions])
    return [
        {**shown, "sources": [sources[each.pk]] if each.pk in sources else []}
        for each, shown in zip(assertions, _ClaimSerializer(assertions, many=True).data, strict=True)
    ]


def show_conflicts(actor: Actor, assertions: list[Assertion]) -> list[dict[str, Any]]:
    opposed = conflicts.opposed_facts(assertions)
    facts = _by_id(show_facts(actor, [fact for fact in opposed if not fact.slot.object_id]))
    relations = _by_id(show_relations(actor, [fact for fact in opposed if fact.slot.object_id]))
    return [
        {**shown, "fact": facts.get(str(fact.uid)), "relation": relations.get(str(fact.uid))}
        for shown, fact in zip(show_waiting(actor, assertions), opposed, strict=True)
    ]


def _by_id(shown: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {each["id"]: each for each in shown}


class ConflictListView(APIView):
    @endpoint("list_conflicts", {200: FactConflictPageSerializer}, query=WaitingQuery)
    def get(self, call: Call) -> Response:
        """Extracted statements that contradict a set or permanent value, and keys on which scopes disagree."""
        actor, limit = call.actor, call.query["limit"]
        scope_ids = actor.scopes_to_read(call.query.get("scope"), field="scope")
        response = call.page(conflicts.open_conflicts(scope_ids), NEWEST_FIRST, partial(show_conflicts, actor))
        groups = [] if "cursor" in call.query else conflicts.disagreements(scope_ids, limit + 1)
        shown = _by_id(show_facts(actor, [fact for group in groups[:limit] for fact in group]))
        response.data["more_disagreements"] = len(groups) > limit
        response.data["disagreements"] = [
            {"entity": group[0].slot.entity.name, "key": group[0].slot.key, "facts": [shown[str(f.uid)] for f in group]}
            for group in groups[:limit]
        ]
        return response


class ConflictDetailView(APIView):
    @endpoint("get_conflict", {200: FactConflictSerializer})
    def get(self, call: Call, id: str) -> Response:
        """One conflict, for as long as it waits for a decision."""
        stated = find_by_id(Assertion.objects.visible_to(call.actor), id, missing(id, "conflict"))
        conflict = find_by_id(conflicts.open_conflicts([stated.scope_id]), id, missing(id, "conflict"))
        return Response(show_conflicts(call.actor, [conflict])[0])


class ReviewListView(APIView):
    @endpoint("list_doubtful", {200: list_of(WaitingStatementSerializer)}, query=WaitingQuery)
    def get(self, call: Call) -> Response:
        """Extracted statements that were too doubtful to assert, newest first."""
        held = conflicts.held_for_review(call.actor.scopes_to_read(call.query.get("scope"), field="scope"))
        return call.page(held, NEWEST_FIRST, partial(show_waiting, call.actor))


class AcceptStatementView(APIView):
    @endpoint("accept_statement", {204: None}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Assert a doubtful statement, or settle a conflict in favour of the extracted one."""
        call.once(lambda: review.accept(call.actor, id))
        return Response(status=204)


class RejectStatementView(APIView):
    @endpoint("reject_statement", {204: None}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Drop a doubtful statement, or settle a conflict in favour of the value that stands."""
        call.once(lambda: review.reject(call.actor, id))
        return Response(status=204)


class UndoDecisionView(APIView):
    @endpoint("undo_statement_decision", {204: None}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Take back the accepting or rejecting of a statement, which then waits for a decision again."""
        call.once(lambda: review.undo(call.actor, id))
        return Response(status=204)


urlpatterns = [
    path("facts/conflicts", ConflictListView.as_view()),
    path("facts/conflicts/<str:id>", ConflictDetailView.as_view()),
    path("facts/review", ReviewListView.as_view()),
    path("facts/review/<str:id>/accept", AcceptStatementView.as_view()),
    path("facts/review/<str:id>/reject", RejectStatementView.as_view()),
    path("facts/review/<str:id>/undo", UndoDecisionView.as_view()),
]
