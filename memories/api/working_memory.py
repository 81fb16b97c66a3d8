"""REST views of working memory: the caller's own, in one scope and session."""

from collections.abc import Sequence
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memories import working_memory
from memories.api.episodes import one_memory
from memories.models import Slot
from memories.serializers import MemorySerializer, show
from memories.working_memory import markdown
from memories.working_memory.serializers import (
    NewSlotSerializer,
    SlotPromotionSerializer,
    WorkingClearingSerializer,
    WorkingLoadSerializer,
    WorkingPlaceSerializer,
)
from memories.working_memory.slots import CAPACITY, AddResult, new_item, unexpired
from web.endpoint import Call, endpoint
from web.fields import Label, Moment


class SlotSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    kind = serializers.ChoiceField(Slot.Kind.values)
    content = serializers.CharField()
    priority = serializers.IntegerField()
    expires_at = Moment(allow_null=True)
    added_at = Moment()


class WorkingMemorySerializer(serializers.Serializer):
    scope = serializers.CharField()
    session = Label()
    capacity = serializers.IntegerField(help_text="In slots.")
    slots = SlotSerializer(many=True, help_text="The most valuable first.")
    turns = MemorySerializer(many=True, help_text="The latest, in the order in which they were said.")


class AddedSlotsSerializer(serializers.Serializer):
    slots = SlotSerializer(many=True, help_text="Those of this request that found room.")
    evicted = SlotSerializer(many=True, help_text="What went, or found no room. A repeat only has the count.")
    evicted_count = serializers.IntegerField()


class LoadedSlotsSerializer(AddedSlotsSerializer):
    expired = serializers.IntegerField(help_text="Entries that were left out because their time has passed.")


class ClearedSlotsSerializer(serializers.Serializer):
    cleared = serializers.IntegerField(help_text="How many slots went.")


class WorkingDumpSerializer(serializers.Serializer):
    markdown = serializers.CharField()


def _add_once(call: Call, items: Sequence[working_memory.SlotDraft]) -> dict[str, Any]:
    """A receipt holds no content, so only the first answer can show what was evicted."""
    first: list[AddResult] = []

    def write() -> dict[str, Any]:
        options = {name: call.body[name] for name in ("scope", "session", "replace") if name in call.body}
        first.append(added := working_memory.add(call.actor, items, **options))
        return {"ids": [str(slot.uid) for slot in added.slots], "evicted": len(added.evicted)}

    receipt = call.once(write)
    if first:
        evicted = first[0].evicted
        gone = {slot.uid for slot in evicted}
        slots = [slot for slot in first[0].slots if slot.uid not in gone]
    else:
        evicted, slots = (
            [],
            list(Slot.objects.visible_to(call.actor).filter(uid__in=receipt["ids"]).order_by("added_at")),
        )
    return dict(AddedSlotsSerializer({"slots": slots, "evicted": evicted, "evicted_count": receipt["evicted"]}).data)


class WorkingMemoryView(APIView):
    @endpoint("show_working_memory", {200: WorkingMemorySerializer}, query=WorkingPlaceSerializer)
    def get(self, call: Call) -> Response:
        """The caller's slots, and the session's latest turns."""
        held = working_memory.contents(call.actor, **call.query)
        place = {"scope": held.scope, "session": held.session or None, "capacity": CAPACITY}
        slots = SlotSerializer(held.slots, many=True).data
        return Response({**place, "slots": slots, "turns": show(call.actor, held.turns)})

    @endpoint("add_slot", {201: AddedSlotsSerializer, 200: AddedSlotsSerializer}, body=NewSlotSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Add or renew a slot. When the buffer is full the least valuable goes; if that is the new one, it is a 200."""
        answer = _add_once(call, [new_item(call.body)])
        return Response(answer, status=201 if answer["slots"] else 200)


class WorkingMemoryClearView(APIView):
    @endpoint("clear_working_memory", {200: ClearedSlotsSerializer}, body=WorkingClearingSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Empty one buffer. Its turns remain memories."""
        return Response({"cleared": call.once(lambda: working_memory.clear(call.actor, **call.body))})


class WorkingMemoryDumpView(APIView):
    @endpoint("dump_working_memory", {200: WorkingDumpSerializer}, query=WorkingPlaceSerializer, as_stored=True)
    def get(self, call: Call) -> Response:
        """The buffer as Markdown."""
        return Response({"markdown": markdown.of_buffer(working_memory.contents(call.actor, **call.query))})


class WorkingMemoryLoadView(APIView):
    @endpoint("load_working_memory", {200: LoadedSlotsSerializer}, body=WorkingLoadSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Add a slot for each list item or paragraph of a Markdown text, all or nothing."""
        items = markdown.load(call.body["markdown"], call.actor.team.zone)
        current = unexpired(items)
        return Response({**_add_once(call, current), "expired": len(items) - len(current)})


class SlotDetailView(APIView):
    @endpoint("remove_slot", {204: None}, writes=True)
    def delete(self, call: Call, id: str) -> Response:
        """Remove one slot."""
        call.once(lambda: working_memory.remove(call.actor, working_memory.find_slot(call.actor, id)))
        return Response(status=204)


class SlotPromoteView(APIView):
    @endpoint("promote_slot", {201: MemorySerializer}, body=SlotPromotionSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Turn a slot into a memory of the same scope. The slot goes."""
        uid = call.once_prepared(
            lambda: working_memory.prepare_promotion(call.actor, working_memory.find_slot(call.actor, id), call.body),
            lambda promotion: str(working_memory.commit_promotion(call.actor, promotion).memory.uid),
        )
        return one_memory(call, uid, status=201)


urlpatterns = [
    path("working-memory", WorkingMemoryView.as_view()),
    path("working-memory/clear", WorkingMemoryClearView.as_view()),
    path("working-memory/dump", WorkingMemoryDumpView.as_view()),
    path("working-memory/load", WorkingMemoryLoadView.as_view()),
    path("working-memory/<str:id>", SlotDetailView.as_view()),
    path("working-memory/<str:id>/promote", SlotPromoteView.as_view()),
]
