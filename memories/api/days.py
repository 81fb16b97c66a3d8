"""REST views that look back by days: what happened, how it felt, and what mattered. None of it counts as a use."""

from functools import partial

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memories.emotion.trends import DayRange, emotions_over
from memories.filters import NEWEST_FIRST
from memories.models import Memory
from memories.models.episodes import MemoryQuerySet
from memories.serializers import MemorySerializer, show
from web.endpoint import Call, endpoint, scopes_field
from web.fields import Day, Input, Whole
from web.pagination import PageQuery, list_of

MOST_DAYS = 36_500


def days_field() -> Whole:
    return Whole(1, MOST_DAYS, default=7, help_text="Calendar days in the team's time zone, today included.")


class EpisodesQuery(PageQuery):
    scope = scopes_field()
    date = Day(required=False, help_text="In the team's time zone. Default today.")


class EmotionsQuery(Input):
    scope = scopes_field()
    days = days_field()


class ImportantQuery(PageQuery):
    scope = scopes_field()
    days = days_field()
    min_importance = Whole(1, 10, default=7)


class MoodSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    estimated = serializers.IntegerField(help_text="How many of these labels were estimated.")
    valence = serializers.FloatField(allow_null=True, help_text="The mean.")
    arousal = serializers.FloatField(allow_null=True, help_text="The mean.")


class LabelMoodSerializer(MoodSerializer):
    emotion = serializers.CharField()


class DayMoodSerializer(MoodSerializer):
    date = serializers.DateField()
    emotions = serializers.DictField(child=serializers.IntegerField(), help_text="Counts by label.")


class EmotionsSerializer(MoodSerializer):
    since = serializers.DateField()
    until = serializers.DateField()
    emotions = LabelMoodSerializer(many=True, help_text="The most frequent first.")
    days = DayMoodSerializer(many=True, help_text="Those that have a memory, oldest first.")


def _live(call: Call) -> MemoryQuerySet:
    return Memory.objects.read_by(call.actor, call.query.get("scope"), field="scope").live()


class EpisodesOfDayView(APIView):
    @endpoint("episodes_of_day", {200: list_of(MemorySerializer)}, query=EpisodesQuery)
    def get(self, call: Call) -> Response:
        """The memories of one day, in the order in which they happened."""
        day, zone = call.query.get("date"), call.actor.team.zone
        days = DayRange(day, day, zone) if day else DayRange.latest(1, zone)
        memories = _live(call).filter(occurred_at__range=days.bounds)
        return call.page(memories.for_display(), ("occurred_at", "id"), partial(show, call.actor))


class EmotionsView(APIView):
    @endpoint("emotions", {200: EmotionsSerializer}, query=EmotionsQuery)
    def get(self, call: Call) -> Response:
        """Counts, mean valence and mean arousal of the last days: in all, by label and by day."""
        days = DayRange.latest(call.query["days"], call.actor.team.zone)
        return Response(EmotionsSerializer(emotions_over(_live(call), days)).data)


class ImportantMemoriesView(APIView):
    @endpoint("important_memories", {200: list_of(MemorySerializer)}, query=ImportantQuery)
    def get(self, call: Call) -> Response:
        """The important memories of the last days, the most important first."""
        days = DayRange.latest(call.query["days"], call.actor.team.zone)
        memories = _live(call).filter(occurred_at__range=days.bounds, importance__gte=call.query["min_importance"])
        return call.page(memories.for_display(), ("-importance", *NEWEST_FIRST), partial(show, call.actor))


urlpatterns = [
    path("episodes", EpisodesOfDayView.as_view()),
    path("emotions", EmotionsView.as_view()),
    path("important", ImportantMemoriesView.as_view()),
]
