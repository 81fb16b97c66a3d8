from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Actor
from accounts.rest import Call, endpoint, reveal_field, scopes_field
from brainkeep.search import Results, search
from core import limits
from core.api.fields import Input, Text, Whole
from facts.api.shapes import FactSerializer, RelationSerializer, show_facts, show_relations
from memories.api.recall import Recall, RecalledMemorySerializer, rerank_field, show_answer
from memories.recall import Answer, Ask
from procedures.api.shapes import ProcedureSerializer, show_procedures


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
    degraded = serializers.ListField(child=serializers.CharField(), help_text="What the search had to do without.")


def show_results(actor: Actor, results: Results) -> dict[str, Any]:
    return {
        "memories": show_answer(actor, Ask(), Answer(results.memories))["results"],
        "facts": show_facts(actor, results.facts),
        "relations": show_relations(actor, results.relations),
        "procedures": show_procedures(actor, results.procedures),
        "degraded": results.degraded,
    }


class SearchEverything(APIView):
    @endpoint("search", {200: SearchResultsSerializer}, body=SearchRequest)
    def post(self, call: Call) -> Response:
        """The memories, facts, relations and procedures that best match a query, each kind best first."""
        return Response(show_results(call.actor, search(call.actor, **call.body)))


urlpatterns = [path("search", SearchEverything.as_view())]
