"""Serializers of requests to working memory, shared by REST, the dashboard and imports."""

from rest_framework import serializers

from core import limits
from memories.models import Memory, Slot
from memories.serializers import OptionalText, Tags
from web.endpoint import scope_field
from web.fields import Choice, Input, Moment, Text, Whole

LONGEST_TTL_SECONDS = 10 * 365 * 86_400


class WorkingPlaceSerializer(Input):
    scope = scope_field()
    session = OptionalText(help_text="Left out: the buffer that belongs to no session.")


class NewSlotSerializer(WorkingPlaceSerializer):
    misnomers = {"text": "content", "type": "kind", "ttl": "ttl_seconds"}

    content = Text(limits.SLOT_CHARS)
    kind = Choice(Slot.Kind.values, default="note")
    priority = Whole(-1, 2, required=False, help_text="Default 1 for a goal, else 0.")
    expires_at = Moment(required=False, help_text="Default never.")
    ttl_seconds = Whole(1, LONGEST_TTL_SECONDS, required=False, help_text="Instead of `expires_at`.")


class WorkingClearingSerializer(WorkingPlaceSerializer):
    kind = Choice(Slot.Kind.values, required=False, help_text="Only slots of this kind, and no turns.")


class WorkingLoadSerializer(WorkingPlaceSerializer):
    misnomers = {"text": "markdown", "content": "markdown"}

    markdown = Text(limits.SLOT_MARKDOWN_CHARS)
    replace = serializers.BooleanField(default=False, help_text="Drop the present slots first.")


class SlotPromotionSerializer(Input):
    type = Choice(Memory.Type.values, required=False, help_text="Default experience.")
    title = OptionalText(limits.TITLE_CHARS)
    tags = Tags(help_text="Default: the slot's kind.")
    importance = Whole(1, 10, required=False)
    priority = Whole(-1, 2, required=False)
