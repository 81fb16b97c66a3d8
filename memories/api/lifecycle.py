"""REST views of a stored memory's lifecycle, and of the links that it leaves."""

from collections.abc import Callable

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Actor
from core import limits
from memories import chain, lifecycle, versions
from memories.api.episodes import edit_once, one_memory
from memories.lookup import find_memory
from memories.models import Memory
from memories.serializers import MemorySerializer, NewVersionSerializer, show
from memories.store import Fields
from web.endpoint import Call, endpoint
from web.fields import Input, Items, Text, Whole


class DestinationSerializer(Input):
    misnomers = {"to": "scope"}

    scope = Text(limits.NAME_CHARS, help_text="The scope to move it to.")


class ChainQuery(Input):
    depth = Whole(0, limits.CHAIN_DEPTH, default=chain.DEFAULT_DEPTH)
    scope = Items(
        Text(limits.NAME_CHARS),
        limits.NAMED_SCOPES,
        required=False,
        help_text="The scopes to walk beside the memory's own. By default all that the caller holds, but no sub-scope.",
    )


class LinkedMemorySerializer(MemorySerializer):
    depth = serializers.IntegerField(help_text="How many links lie between it and the start.")
    kind = serializers.CharField(allow_null=True, help_text="`cites`, `supersedes` or `merged_from`.")
    direction = serializers.CharField(allow_null=True, help_text="`outgoing`: `via` links to it. Else `incoming`.")
    via = serializers.UUIDField(allow_null=True, help_text="The memory that it was reached from.")


class ChainSerializer(serializers.Serializer):
    results = LinkedMemorySerializer(many=True)
    truncated = serializers.BooleanField(help_text="Whether the links go on beyond these.")


def supersede_once(call: Call, id: str, changes: Callable[[Memory], Fields]) -> Response:
    def prepare() -> versions.PreparedVersion:
        old = find_memory(call.actor, id)
        return versions.prepare_supersede(call.actor, old, changes(old))

    uid = call.once_prepared(prepare, lambda planned: str(versions.commit_supersede(call.actor, planned).uid))
    return one_memory(call, uid, status=201)


def change_once(call: Call, id: str, change: Callable[[Actor, Memory], None]) -> Response:
    def write() -> str:
        memory = find_memory(call.actor, id)
        change(call.actor, memory)
        return str(memory.uid)

    return one_memory(call, call.once(write))


class SupersedeView(APIView):
    @endpoint("supersede", {201: MemorySerializer}, body=NewVersionSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Retire a memory in favour of a new one.

        That inherits all that is not given, except `external_id`, the time, and a title that no longer fits.
        """
        return supersede_once(call, id, lambda old: call.body)


class RestoreView(APIView):
    @endpoint("restore", {200: MemorySerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Make a forgotten, archived or superseded memory active. A 409 while another version of it is live."""
        return change_once(call, id, lifecycle.restore)


class StrengthenView(APIView):
    @endpoint("strengthen", {200: MemorySerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Raise its priority by one, up to 2."""
        return change_once(call, id, lifecycle.strengthen)


class WeakenView(APIView):
    @endpoint("weaken", {200: MemorySerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Lower its priority by one, down to -1."""
        return change_once(call, id, lifecycle.weaken)


class MoveView(APIView):
    @endpoint("move_memory", {200: MemorySerializer}, body=DestinationSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Move it to another scope, with the write right on both. Its earlier versions stay behind."""
        return edit_once(call, id)


class MemoryChainView(APIView):
    @endpoint("get_chain", {200: ChainSerializer}, query=ChainQuery)
    def get(self, call: Call, id: str) -> Response:
        """The memory itself, then all that is linked to it in either direction, nearest first. Not a use."""
        walked = chain.walk(call.actor, find_memory(call.actor, id), call.query["depth"], call.query.get("scope"))
        results = show(call.actor, [step.memory for step in walked.steps])
        for result, step in zip(results, walked.steps, strict=True):
            via = str(step.via.uid) if step.via else None
            result.update(depth=step.depth, kind=step.kind, direction=step.direction, via=via)
        return Response({"results": results, "truncated": walked.truncated})


urlpatterns = [
    path("memories/<str:id>/supersede", SupersedeView.as_view()),
    path("memories/<str:id>/restore", RestoreView.as_view()),
    path("memories/<str:id>/strengthen", StrengthenView.as_view()),
    path("memories/<str:id>/weaken", WeakenView.as_view()),
    path("memories/<str:id>/move", MoveView.as_view()),
    path("memories/<str:id>/chain", MemoryChainView.as_view()),
]
