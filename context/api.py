"""The routes /search and /context."""

from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Actor
from context.builder import build_context
from context.search import Results, search
from context.serializers import ContextRequest
from core import limits
from facts.serializers import FactSerializer, RelationSerializer, show_facts, show_relations
from memories.recall import Answer, RecallRequest
from memories.recall.serializers import Recall, RecalledMemorySerializer, rerank_field, show_answer
from procedures.serializers import KnownFailureSerializer, ProcedureSerializer, show_known_failures, show_procedures
from web.endpoint import Call, endpoint, reveal_field, scopes_field
from web.fields import Input, Text, Whole


class SearchRequest(Input):
    misnomers = Recall.misnomers

    query = Text(limits.QUERY_CHARS)
    n = Whole(1, limits.RECALL_RESULTS, default=10, help_text="The most of each kind.")
    scopes = scopes_field()
    rerank = rerank_field()
    reveal = reveal_field()
    reinforce = serializers.BooleanField(default=False, help_text="Count this as a use of the memories found.")


class SearchResultsSerializer(serializers.Serializer):
    memories = RecalledMemorySerializer(many=True)
    facts = FactSerializer(many=True)
    relations = RelationSerializer(many=True)
    procedures = ProcedureSerializer(many=True)
    known_failures = KnownFailureSerializer(many=True)
    degraded = serializers.ListField(child=serializers.CharField(), help_text="What the search had to do without.")


def show_results(actor: Actor, results: Results) -> dict[str, Any]:
    return {
        "memories": show_answer(actor, RecallRequest(), Answer(results.memories))["results"],
        "facts": show_facts(actor, results.facts),
        "relations": show_relations(actor, results.relations),
        "procedures": show_procedures(actor, results.procedures),
        "known_failures": show_known_failures(results.known_failures),
        "degraded": results.degraded,
    }


class SearchView(APIView):
    @endpoint("search", {200: SearchResultsSerializer}, body=SearchRequest, searches=True)
    def post(self, call: Call) -> Response:
        """The memories, facts, relations and procedures that best match a query, each kind best first."""
        return Response(show_results(call.actor, search(call.actor, **call.body)))


class ContextSourceSerializer(serializers.Serializer):
    ref = serializers.CharField(help_text="As it stands in the text, in brackets.")
    id = serializers.UUIDField()
    kind = serializers.CharField(
        help_text="fact, relation, profile, slot, turn, memory, procedure, known_failure or reflection"
    )
    scope = serializers.CharField()


class ContextSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="Empty where there is nothing to say, or no room to say it.")
    tokens = serializers.IntegerField(help_text="An estimate on the high side. Never above `max_tokens`.")
    sources = ContextSourceSerializer(many=True)
    truncated = serializers.BooleanField(help_text="Whether the budget left something out or cut it short.")
    degraded = serializers.ListField(child=serializers.CharField())


class ContextView(APIView):
    @endpoint("context", {200: ContextSerializer}, body=ContextRequest, searches=True)
    def post(self, call: Call) -> Response:
        """What an agent should know before it answers, as text for its prompt."""
        context = build_context(call.actor, **call.body)
        sources = [{"ref": each.ref, "id": each.id, "kind": each.kind, "scope": each.scope} for each in context.sources]
        return Response(vars(context) | {"sources": sources})


urlpatterns = [path("search", SearchView.as_view()), path("context", ContextView.as_view())]
