"""Serializers of ingested texts and source weights, shared by REST and the dashboard."""

from core import limits
from memories.serializers import MemoryChangesSerializer
from web.endpoint import scope_field
from web.fields import Input, Items, Number, Text


class IncomingSerializer(MemoryChangesSerializer):
    content = Text(limits.CONTENT_CHARS)


class IncomingBatchSerializer(Input):
    misnomers = {"items": "memories"}

    memories = Items(IncomingSerializer(), limits.BATCH_MEMORIES, allow_empty=False)
    scope = scope_field()


class NewSourceWeightSerializer(Input):
    source = Text(limits.NAME_CHARS)  # type: ignore[assignment]
    weight = Number(min_value=0, max_value=1, allow_null=True, help_text="Null goes back to the built-in weight.")
