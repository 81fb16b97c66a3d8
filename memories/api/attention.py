"""REST views of ingest, its discards, and the weights of sources."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from core.times import format_moment
from memories.api.episodes import one_memory
from memories.attention import discards, ingestion, sources
from memories.attention.scoring import Action, Verdict
from memories.attention.serializers import IncomingBatchSerializer, IncomingSerializer, NewSourceWeightSerializer
from memories.lookup import find_memories
from memories.models import Discard
from memories.serializers import MemorySerializer, show
from memories.store import Fields
from web.endpoint import Call, each, endpoint, scopes_field
from web.fields import JsonObject, Moment
from web.pagination import PageQuery, list_of


class VerdictSerializer(serializers.Serializer):
    action = serializers.ChoiceField([action.value for action in Action])
    score = serializers.FloatField(help_text="From 0 to 1.")
    reasons = serializers.ListField(child=serializers.CharField())


class IngestedSerializer(VerdictSerializer):
    memory = MemorySerializer(allow_null=True, help_text="The memory, short form or digest. Null when discarded.")
    discard_id = serializers.UUIDField(allow_null=True, help_text="To rescue it by. Null when stored in full.")


class DiscardQuery(PageQuery):
    scope = scopes_field()


class DiscardSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    content = serializers.CharField()
    details = JsonObject(help_text="The other fields that it came with.")
    scope = serializers.CharField(source="scope.name")
    score = serializers.FloatField()
    reasons = serializers.ListField(child=serializers.CharField())
    occurred_at = Moment()
    created_at = Moment()
    expires_at = serializers.SerializerMethodField()

    @extend_schema_field(Moment())
    def get_expires_at(self, discard: Discard) -> str:
        return format_moment(discard.created_at + discards.KEPT_FOR)


class SourceWeightSerializer(serializers.Serializer):
    source = serializers.CharField()  # type: ignore[assignment]
    weight = serializers.FloatField()
    built_in = serializers.BooleanField()


SourceWeightList = list_of(SourceWeightSerializer, paged=False)


def _shown(verdict: Verdict) -> dict[str, Any]:
    return {"action": verdict.action.value, "score": verdict.score, "reasons": list(map(str, verdict.reasons))}


def _ingest_once(call: Call, items: Sequence[Fields], list_name: str = "") -> list[dict[str, Any]]:
    def write(prepared: ingestion.Prepared) -> list[dict[str, Any]]:
        return [
            _shown(outcome.verdict)
            | {
                "memory": str(outcome.memory.uid) if outcome.memory else None,
                "discard_id": str(outcome.discard.uid) if outcome.discard else None,
            }
            for outcome in ingestion.commit(call.actor, prepared)
        ]

    results = call.once_prepared(partial(ingestion.prepare, call.actor, items, list_name=list_name), write)
    if not (uids := list({result["memory"] for result in results if result["memory"]})):
        return results
    memories = find_memories(call.actor, uids)
    ingestion.embed(memories)
    shown = dict(zip(uids, show(call.actor, memories), strict=True))
    return [result | {"memory": shown.get(result["memory"])} for result in results]


class ScoreView(APIView):
    @endpoint("score_attention", {200: VerdictSerializer}, body=IncomingSerializer)
    def post(self, call: Call) -> Response:
        """What ingest would do with this now, and why. It changes nothing."""
        return Response(_shown(ingestion.score(call.actor, call.body)))


class IngestView(APIView):
    @endpoint("ingest", {200: IngestedSerializer}, body=IncomingSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Store, summarize or discard a text, by how much attention it deserves."""
        return Response(_ingest_once(call, [call.body])[0])


class IngestBatchView(APIView):
    @endpoint(
        "ingest_batch", {200: list_of(IngestedSerializer, paged=False)}, body=IncomingBatchSerializer, writes=True
    )
    def post(self, call: Call) -> Response:
        """Ingest many texts in order, all or nothing. `scope` applies to those that name none."""
        items = [{"scope": call.body.get("scope"), **item} for item in call.body["memories"]]
        return Response({"results": _ingest_once(call, items, "memories")})


class DiscardListView(APIView):
    @endpoint("list_discards", {200: list_of(DiscardSerializer)}, query=DiscardQuery)
    def get(self, call: Call) -> Response:
        """What ingest has lately discarded or summarized, newest first."""
        rows = discards.reviewable().read_by(call.actor, call.query.get("scope"), field="scope")
        return call.page(rows, ["-id"], each(DiscardSerializer))


class RescueDiscardView(APIView):
    @endpoint("rescue_discard", {201: MemorySerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Store a discard after all, as it came."""
        uid = call.once_prepared(
            partial(discards.prepare_rescue, call.actor, id),
            lambda ready: str(discards.commit_rescue(call.actor, *ready).memory.uid),
        )
        return one_memory(call, uid, status=201)


class SourceWeightView(APIView):
    @endpoint("list_source_weights", {200: SourceWeightList})
    def get(self, call: Call) -> Response:
        """The team's weights, and the built-in ones that it has left alone."""
        return self._weights(call)

    @endpoint("set_source_weight", {200: SourceWeightList}, body=NewSourceWeightSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Set the weight of one source. For the team's admins."""
        call.once(partial(sources.set_weight, call.actor, call.body["source"], call.body["weight"]))
        return self._weights(call)

    def _weights(self, call: Call) -> Response:
        return Response({"results": sources.list_weights(call.actor.team)})


urlpatterns = [
    path("ingest", IngestView.as_view()),
    path("ingest/batch", IngestBatchView.as_view()),
    path("attention/score", ScoreView.as_view()),
    path("attention/discards", DiscardListView.as_view()),
    path("attention/discards/<str:id>/rescue", RescueDiscardView.as_view()),
    path("attention/sources", SourceWeightView.as_view()),
]
