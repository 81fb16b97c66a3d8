from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memories.hints import find_hints
from memories.serializers import HintsWantedSerializer
from web.endpoint import Call, endpoint
from web.fields import Label, Moment


class HintSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="memory.uid")
    preview = serializers.CharField()
    matched_terms = serializers.ListField(child=serializers.CharField(), help_text="Empty where it is near in meaning.")
    title = Label(source="memory.title")
    type = serializers.CharField(source="memory.type")
    tags = serializers.ListField(child=serializers.CharField(), source="memory.tags")
    scope = serializers.CharField(source="memory.scope.name")
    occurred_at = Moment(source="memory.occurred_at")


class HintsSerializer(serializers.Serializer):
    hints = HintSerializer(many=True)
    unmatched_terms = serializers.ListField(child=serializers.CharField(), help_text="As they were typed.")
    degraded = serializers.ListField(child=serializers.CharField(), help_text="As in recall.")


class HintsView(APIView):
    @endpoint("hints", {200: HintsSerializer}, body=HintsWantedSerializer)
    def post(self, call: Call) -> Response:
        """Previews of memories worth a look, given `context`, `terms` or both. Not a use."""
        return Response(HintsSerializer(find_hints(call.actor, **call.body)).data)


urlpatterns = [path("hints", HintsView.as_view())]
