from functools import partial

from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import Invalid
from memories import store
from memories.api.episodes import StoredMemorySerializer, store_once
from memories.api.lifecycle import supersede_once
from memories.decisions import as_fields, decision_of, take_decision
from memories.lookup import find_memory
from memories.serializers import (
    AlternativeSerializer,
    NewDecisionSerializer,
)
from web.endpoint import Call, endpoint
from web.pagination import list_of


class DecisionsView(APIView):
    @endpoint(
        "decide", {201: StoredMemorySerializer, 200: StoredMemorySerializer}, body=NewDecisionSerializer, writes=True
    )
    def post(self, call: Call) -> Response:
        """Record what was chosen, why, and what was rejected. It takes the other fields of a memory too."""
        decision, rest = take_decision(call.body)
        if old_id := rest.pop("supersedes", None):
            answer = supersede_once(call, old_id, lambda old: rest | as_fields(decision, rest.get("tags", old.tags)))
            return Response({**answer.data, "duplicate": False}, status=201)
        if "revision" in rest:
            raise Invalid.field("revision", "This goes with `supersedes`, and is that memory's revision.")
        fields = rest | as_fields(decision, rest.get("tags", ()))
        [stored] = store_once(call, partial(store.prepare, call.actor, [fields]))
        return Response(stored, status=200 if stored["duplicate"] else 201)


class AlternativesView(APIView):
    @endpoint("list_alternatives", {200: list_of(AlternativeSerializer, paged=False)})
    def get(self, call: Call, id: str) -> Response:
        """What a decision rejected, and why. Empty for any other memory."""
        decision = decision_of(find_memory(call.actor, id))
        return Response({"results": AlternativeSerializer(decision.alternatives if decision else (), many=True).data})


urlpatterns = [
    path("decisions", DecisionsView.as_view()),
    path("memories/<str:id>/alternatives", AlternativesView.as_view()),
]
