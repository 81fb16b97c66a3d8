"""The routes /recall and /recall/batch."""

from dataclasses import replace
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Actor
from context.search import known_failures_for
from core import limits
from core.errors import located
from language.masking import masking
from memories.recall import Answer, RecallRequest, recall, recall_batch
from memories.recall.serializers import (
    QueryExplanationSerializer,
    Recall,
    RecalledMemorySerializer,
    as_request,
    show_answer,
)
from procedures.serializers import KnownFailureSerializer, show_known_failures
from web.endpoint import Call, endpoint
from web.fields import Input, Items
from web.pagination import list_of


class RecallBatchSerializer(Input):
    queries = Items(Recall(), limits.BATCH_QUERIES, allow_empty=False)


class AnswerSerializer(serializers.Serializer):
    results = RecalledMemorySerializer(many=True)
    known_failures = KnownFailureSerializer(many=True, help_text="Procedures' errors that match, with their fixes.")
    degraded = serializers.ListField(child=serializers.CharField(), help_text="What recall had to do without.")
    explain = QueryExplanationSerializer(required=False)


def _show(actor: Actor, request: RecallRequest, answer: Answer) -> dict[str, Any]:
    known = show_known_failures(known_failures_for(actor, request))
    return show_answer(actor, request, answer) | {"known_failures": known}


class RecallView(APIView):
    @endpoint("recall", {200: AnswerSerializer}, body=Recall, searches=True)
    def post(self, call: Call) -> Response:
        """The memories that best answer a query, best first."""
        request = as_request(call.body)
        request = replace(request, scope_ids=request.scopes_of(call.actor))
        return Response(_show(call.actor, request, recall(call.actor, request)))


class RecallBatchView(APIView):
    @endpoint("recall_batch", {200: list_of(AnswerSerializer, paged=False)}, body=RecallBatchSerializer, searches=True)
    def post(self, call: Call) -> Response:
        """Several recalls in one request, answered in the same order."""
        requests = []
        for index, body in enumerate(call.body["queries"]):
            with located(f"queries[{index}]"):
                requests.append(as_request(body))
        results = []
        for body, request, answer in zip(
            call.body["queries"], requests, recall_batch(call.actor, requests), strict=True
        ):
            with masking(not body["reveal"]):
                results.append(_show(call.actor, request, answer))
        return Response({"results": results})


urlpatterns = [
    path("recall", RecallView.as_view()),
    path("recall/batch", RecallBatchView.as_view()),
]
