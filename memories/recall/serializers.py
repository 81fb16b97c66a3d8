"""Serializers that REST shares with the other ways in."""

from typing import Any

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from accounts.access import Actor
from core import limits
from memories.filters import Filters
from memories.models import LIVE_STATES, Memory
from memories.recall import MODES, Answer, RecallRequest
from memories.serializers import MemorySerializer, Tags, show
from web.endpoint import reveal_field, scopes_field
from web.fields import Choice, Input, Items, JsonObject, Moment, Number, Text, Whole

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


class SignalSerializer(serializers.Serializer):
    value = serializers.FloatField()
    weight = serializers.FloatField()
    part = serializers.FloatField(help_text="Value times weight. The parts add up to the score.")
    reason = serializers.CharField(help_text="What earned this memory the part, in plain words. Empty for a part of 0.")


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


@extend_schema_serializer(component_name="Reading")
class QueryExplanationSerializer(serializers.Serializer):
    terms = serializers.ListField(child=serializers.CharField(), help_text="What keyword search looked for.")
    periods = PeriodSerializer(many=True, help_text="The dates that the query names.")
    asks_about_past = serializers.BooleanField(help_text="Whether its words ask how things were before a change.")
    cues = serializers.ListField(child=serializers.CharField(), help_text="The terms that spread activation.")
    expansions = ExpansionSerializer(many=True, help_text="What the lexicon links to the query's words.")
    unrelated = serializers.BooleanField(help_text="Whether the answer is empty because nothing came close.")
    corrections = serializers.DictField(child=serializers.CharField(), help_text="Typos, and what they were read as.")
    timings_ms = serializers.DictField(child=serializers.FloatField(), help_text="How long each stage took.")


def as_request(body: dict[str, Any]) -> RecallRequest:
    options = ("query", "n", "scopes", "strict", "reinforce", "explain", "now", "mode", "rerank")
    filters = Filters.among(body, states=STATES_BY_ARCHIVE[body["archive"]])
    return RecallRequest(filters=filters, **{name: body[name] for name in options if name in body})


def show_answer(actor: Actor, request: RecallRequest, answer: Answer) -> dict[str, Any]:
    results = show(actor, [hit.memory for hit in answer.hits], request.now)
    for result, hit in zip(results, answer.hits, strict=True):
        result["score"] = hit.score
        if request.explain:
            result["explain"] = ExplanationSerializer(hit).data
    explanation = {"explain": QueryExplanationSerializer(answer.explanation).data} if request.explain else {}
    return {"results": results, "degraded": answer.degraded, **explanation}
