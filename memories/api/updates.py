"""REST views of the link from a memory to a later one that changes it."""

from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from memories.api.lifecycle import change_once
from memories.lookup import find_memory
from memories.serializers import MemorySerializer, UndoUpdateSerializer, UpdateSerializer
from memories.updates.edits import mark_updated, undo_update
from web.endpoint import Call, endpoint


class MarkUpdatedView(APIView):
    @endpoint("mark_updated", {200: MemorySerializer}, body=UpdateSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Record that a later memory of its scope changes what this one says. Both stay in recall."""
        by = call.body["by"]
        return change_once(call, id, lambda actor, memory: mark_updated(actor, memory, find_memory(actor, by)))


class UndoUpdateView(APIView):
    @endpoint("undo_update", {200: MemorySerializer}, body=UndoUpdateSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Say that it still holds. The link is undone, and is not made again."""
        by = call.body.get("by")
        return change_once(
            call, id, lambda actor, memory: undo_update(actor, memory, find_memory(actor, by) if by else None)
        )


urlpatterns = [
    path("memories/<str:id>/mark-updated", MarkUpdatedView.as_view()),
    path("memories/<str:id>/undo-update", UndoUpdateView.as_view()),
]
