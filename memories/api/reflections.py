from django.urls import path
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memories import reflections
from memories.models import Reflection
from memories.serializers import SHOWN_STATES, ReflectionIdsSerializer
from web.endpoint import Call, each, endpoint, scopes_field
from web.fields import Choice, Moment
from web.pagination import PageQuery, list_of


class ReflectionQuery(PageQuery):
    misnomers = {"scopes": "scope", "status": "state", "type": "kind"}

    scope = scopes_field()
    state = Choice(SHOWN_STATES, default="waiting")
    kind = Choice(Reflection.Kind.values, required=False)


class ReflectionSourceSerializer(serializers.Serializer):
    type = serializers.CharField(help_text="`memory`, `slot`, `fact` or `conflict`.")
    id = serializers.UUIDField()


class ReflectionSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    scope = serializers.CharField(source="scope.name")
    kind = serializers.ChoiceField(Reflection.Kind.values)
    text = serializers.CharField()
    date = serializers.DateField(source="day", allow_null=True, help_text="The day that is coming up.")
    sources = serializers.SerializerMethodField()
    state = serializers.ChoiceField(SHOWN_STATES)
    created_at = Moment()
    settled_at = Moment(allow_null=True)

    @extend_schema_field(ReflectionSourceSerializer(many=True))
    def get_sources(self, reflection: Reflection) -> list[dict[str, str]]:
        cited = [
            *(("memory", source.memory_uid) for source in reflection.sources.all()),  # type: ignore[attr-defined]
            ("slot", reflection.slot.uid if reflection.slot else None),
            ("fact", reflection.fact_uid),
            ("conflict", reflection.conflict_uid),
        ]
        return [{"type": type, "id": str(uid)} for type, uid in cited if uid]


class AcknowledgedReflectionsSerializer(serializers.Serializer):
    acknowledged = serializers.IntegerField(help_text="How many were still waiting.")


class DismissedReflectionsSerializer(serializers.Serializer):
    dismissed = serializers.IntegerField(help_text="0 if it had been dismissed before.")


class ReflectionListView(APIView):
    @endpoint("list_reflections", {200: list_of(ReflectionSerializer)}, query=ReflectionQuery)
    def get(self, call: Call) -> Response:
        """By default the waiting ones, the most useful first."""
        found = reflections.listed(call.actor, call.query.get("scope"), call.query["state"])
        if kind := call.query.get("kind"):
            found = found.filter(kind=kind)
        return call.page(found, reflections.MOST_USEFUL_FIRST, each(ReflectionSerializer))


class ReflectionDetailView(APIView):
    @endpoint("get_reflection", {200: ReflectionSerializer})
    def get(self, call: Call, id: str) -> Response:
        """One reflection, such as a webhook has told of."""
        return Response(ReflectionSerializer(reflections.find(call.actor, id)).data)


class AcknowledgeManyView(APIView):
    @endpoint(
        "acknowledge_reflections", {200: AcknowledgedReflectionsSerializer}, body=ReflectionIdsSerializer, writes=True
    )
    def post(self, call: Call) -> Response:
        """All or nothing."""
        return Response({"acknowledged": call.once(lambda: reflections.acknowledge(call.actor, call.body["ids"]))})


class AcknowledgeView(APIView):
    @endpoint("acknowledge_reflection", {200: AcknowledgedReflectionsSerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """It has been acted on, and waits no longer."""
        return Response({"acknowledged": call.once(lambda: reflections.acknowledge(call.actor, [id]))})


class DismissView(APIView):
    @endpoint("dismiss_reflection", {200: DismissedReflectionsSerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """It is not wanted, and will not come back."""
        return Response({"dismissed": call.once(lambda: reflections.dismiss(call.actor, [id]))})


urlpatterns = [
    path("reflections", ReflectionListView.as_view()),
    path("reflections/acknowledge", AcknowledgeManyView.as_view()),
    path("reflections/<str:id>", ReflectionDetailView.as_view()),
    path("reflections/<str:id>/acknowledge", AcknowledgeView.as_view()),
    path("reflections/<str:id>/dismiss", DismissView.as_view()),
]
