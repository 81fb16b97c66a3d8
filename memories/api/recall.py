from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Actor
from accounts.rest import Call, endpoint, reveal_field, scopes_field
from core import limits
from core.api.fields import Choice, Input, Items, JsonObject, Moment, Number, Text, Whole
from core.api.paging import list_of
from core.errors import located
from core.masking import masking
from memories.api.shapes import MemorySerializer, Tags, show
from memories.filters import Filters
from memories.models import LIVE_STATES, Memory
from memories.recall import MODES, Answer, Ask, recall, recall_batch

STATES_BY_ARCHIVE = {"include": LIVE_STATES, "exclude": ("active",), "only": ("archived",)}


def rerank_field() -> serializers.BooleanField:
    return serializers.BooleanField(default=False, help_text="Let a cross-encoder reorder the best memories. Slower.")


class Recall(Input):
    misnomers = {"limit": "n", "top_k": "n", "k": "n", "q": "query", "text": "query"}

    query = Text(limits.QUERY_CHARS, default="", allow_blank=True, help_text="Left out: the newest, by filter.")
    n = Whole(1, limits.RECALL_RESULTS, default=10)
    scopes = scopes_field()
    tags = Tags()
    tag_mode = Choice(["any", "all"], default="any")
    types = Items(Choice(Memory.Type.values), 20, required=False)
    session = Text(limits.NAME_CHARS, required=False)
    speaker = Text(limits.NAME_CHARS, required=False)
    metadata = JsonObject(required=False, help_text="Only memories whose metadata contains this.")
    since = Moment(required=False)
    until = Moment(end_of_day=True, required=False, help_text="Inclusive. A date alone takes in that whole day.")
    min_confidence = Number(min_value=0, max_value=1, required=False)
    archive = Choice(list(STATES_BY_ARCHIVE), default="include")
    strict = serializers.BooleanField(default=False, help_text="Answer 404 `no_results` where nothing is found.")
    reinforce = serializers.BooleanField(default=True, help_text="Count this as a use of what is found.")
    explain = serializers.BooleanField(default=False, help_text="Give each signal's part of each score.")
    now = Moment(required=False, help_text='What "last week" and activation are reckoned from.')
    mode = Choice(MODES, default="hybrid", help_text="`keywords` and `vectors` rank by that one signal alone.")
    rerank = rerank_field()
    reveal = reveal_field()


class RecallBatch(Input):
    queries = Items(Recall(), limits.BATCH_QUERIES, allow_empty=False)


class SignalSerializer(serializers.Serializer):
    value = serializers.FloatField()
    weight = serializers.FloatField()
    part = serializers.FloatField(help_text="Value times weight. The parts add up to the score.")


class ActivationSerializer(serializers.Serializer):
    base_level = serializers.FloatField(help_text="Before this recall.")
    spreading = serializers.FloatField()


class ExplanationSerializer(serializers.Serializer):
    signals = serializers.DictField(child=SignalSerializer())
    activation = ActivationSerializer(allow_null=True)


class RecalledMemorySerializer(MemorySerializer):
    score = serializers.FloatField(allow_null=True, help_text="Comparable within one answer. Null with no query.")
    explain = ExplanationSerializer(required=False)


class PeriodSerializer(serializers.Serializer):
    text = serializers.CharField()
    start = Moment()
    end = Moment()


class ExpansionSerializer(serializers.Serializer):
    term = serializers.CharField()
    related = serializers.CharField()
    strength = serializers.FloatField()


class ReadingSerializer(serializers.Serializer):
    terms = serializers.ListField(child=serializers.CharField(), help_text="What keyword search looked for.")
    periods = PeriodSerializer(many=True, help_text="The dates that the query names.")
    cues = serializers.ListField(child=serializers.CharField(), help_text="The terms that spread activation.")
    expansions = ExpansionSerializer(many=True, help_text="What the lexicon links to the query's words.")
    unrelated = serializers.BooleanField(help_text="Whether the answer is empty because nothing came close.")
    corrections = serializers.DictField(child=serializers.CharField(), help_text="Typos, and what they were read as.")
    timings_ms = serializers.DictField(child=serializers.FloatField(), help_text="How long each stage took.")


class AnswerSerializer(serializers.Serializer):
    results = RecalledMemorySerializer(many=True)
    degraded = serializers.ListField(child=serializers.CharField(), help_text="What recall had to do without.")
    explain = ReadingSerializer(required=False)


def as_ask(body: dict[str, Any]) -> Ask:
    options = ("query", "n", "scopes", "strict", "reinforce", "explain", "now", "mode", "rerank")
    filters = Filters.among(body, states=STATES_BY_ARCHIVE[body["archive"]])
    return Ask(filters=filters, **{name: body[name] for name in options if name in body})


def show_answer(actor: Actor, ask: Ask, answer: Answer) -> dict[str, Any]:
    results = show(actor, [hit.memory for hit in answer.hits], ask.now)
    for result, hit in zip(results, answer.hits, strict=True):
        result["score"] = hit.score
        if ask.explain:
            result["explain"] = ExplanationSerializer(hit).data
    reading = {"explain": ReadingSerializer(answer.reading).data} if ask.explain else {}
    return {"results": results, "degraded": answer.degraded, **reading}


class RecallOne(APIView):
    @endpoint("recall", {200: AnswerSerializer}, body=Recall)
    def post(self, call: Call) -> Response:
        """The memories that best answer a query, best first."""
        ask = as_ask(call.body)
        return Response(show_answer(call.actor, ask, recall(call.actor, ask)))


class RecallMany(APIView):
    @endpoint("recall_batch", {200: list_of(AnswerSerializer, paged=False)}, body=RecallBatch)
    def post(self, call: Call) -> Response:
        """Several recalls in one request, answered in the same order."""
        asks = []
        for index, body in enumerate(call.body["queries"]):
            with located(f"queries[{index}]"):
                asks.append(as_ask(body))
        results = []
        for body, ask, answer in zip(call.body["queries"], asks, recall_batch(call.actor, asks), strict=True):
            with masking(not body["reveal"]):
                results.append(show_answer(call.actor, ask, answer))
        return Response({"results": results})


urlpatterns = [
    path("recall", RecallOne.as_view()),
    path("recall/batch", RecallMany.as_view()),
]
