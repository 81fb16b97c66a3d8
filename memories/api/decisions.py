from functools import partial
from typing import Any

from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.rest import Call, endpoint
from core import limits
from core.api.fields import Input, Items, Text
from core.api.paging import list_of
from core.errors import Invalid
from memories import store
from memories.api.decision_shapes import AlternativeSerializer
from memories.api.episodes import StoredMemorySerializer, store_once
from memories.api.lifecycle import supersede_once
from memories.api.shapes import MemoryChanges, OptionalText, revision_field
from memories.decisions import as_fields, decision_of, take_decision
from memories.lookup import find_memory


class Lines(OptionalText):
    """A text, or a list of them that becomes one line each."""

    def to_internal_value(self, data: Any) -> str:
        is_lines = isinstance(data, list) and all(isinstance(line, str) for line in data)
        return super().to_internal_value("\n".join(data) if is_lines else data)


class NewAlternative(Input):
    misnomers = {"reason": "rejected", "why": "rejected", "name": "option"}

    option = Text(limits.CONTENT_CHARS)
    rejected = OptionalText(limits.CONTENT_CHARS, help_text="Why.")


class NewDecision(MemoryChanges):
    misnomers = {"content": "choice", "decision": "choice", "reason": "rationale", "why": "rationale"}

    content = type = None  # type: ignore[assignment]
    choice = Text(limits.CONTENT_CHARS)
    context = Text(limits.CONTENT_CHARS)  # type: ignore[assignment]
    rationale = Text(limits.CONTENT_CHARS)
    tradeoffs = Lines(limits.CONTENT_CHARS, help_text="A list of texts is taken too.")
    alternatives = Items(NewAlternative(), limits.ALTERNATIVES, required=False)
    supersedes = Text(64, required=False, help_text="The id of a memory that this decision replaces.")
    revision = revision_field()


class Decisions(APIView):
    @endpoint("decide", {201: StoredMemorySerializer, 200: StoredMemorySerializer}, body=NewDecision, writes=True)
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


class Alternatives(APIView):
    @endpoint("list_alternatives", {200: list_of(AlternativeSerializer, paged=False)})
    def get(self, call: Call, id: str) -> Response:
        """What a decision rejected, and why. Empty for any other memory."""
        decision = decision_of(find_memory(call.actor, id))
        return Response({"results": AlternativeSerializer(decision.alternatives if decision else (), many=True).data})


urlpatterns = [
    path("decisions", Decisions.as_view()),
    path("memories/<str:id>/alternatives", Alternatives.as_view()),
]
