"""Serializers of memories and decisions, shared by REST, MCP, the dashboard and imports."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from accounts.access import Actor
from accounts.models import Principal
from core import limits
from core.times import format_moment
from memories.archive import archives_at, fading, history_of
from memories.decisions import decision_of
from memories.hints import DEFAULT_HINTS
from memories.lookup import SUPERSEDED_BY, visible_links
from memories.models import Link, Memory, Reflection
from memories.updates import links as updates
from web.endpoint import scope_field, scopes_field
from web.fields import Choice, Input, Items, JsonObject, Label, Moment, Number, Shape, Text, Whole


class AlternativeSerializer(serializers.Serializer):
    option = serializers.CharField()
    rejected = Label(help_text="Why.")


class DecisionSerializer(serializers.Serializer):
    choice = serializers.CharField()
    context = serializers.CharField()  # type: ignore[assignment]
    rationale = serializers.CharField()
    tradeoffs = Label()
    alternatives = AlternativeSerializer(many=True)


class OptionalText(Text):
    """Null and the empty string both mean "none"."""

    def __init__(self, max_length: int = limits.NAME_CHARS, **kwargs: Any) -> None:
        super().__init__(max_length, required=False, allow_blank=True, allow_null=True, **kwargs)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data) or ""


class Tags(Items):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(Text(limits.TAG_CHARS), limits.TAGS, required=False, **kwargs)

    def to_internal_value(self, data: Any) -> list[str]:
        return list(dict.fromkeys(super().to_internal_value(data)))


def refs_field() -> Items:
    return Items(Text(64), limits.REFS, required=False, help_text="Ids of the memories that this one cites.")


class MemoryChangesSerializer(Input):
    misnomers = {"text": "content", "memory": "content", "timestamp": "occurred_at", "date": "occurred_at"}

    content = Text(limits.CONTENT_CHARS, required=False)
    type = Choice(Memory.Type.values, required=False)
    title = OptionalText(limits.TITLE_CHARS)
    tags = Tags()
    priority = Whole(-1, 2, required=False, help_text="Default 0.")
    confidence = Number(min_value=0, max_value=1, required=False, help_text="Default 0.9.")
    importance = Whole(1, 10, required=False, help_text="Default 5.")
    emotion = OptionalText()
    valence = Number(min_value=-1, max_value=1, required=False, allow_null=True)
    arousal = Number(min_value=0, max_value=1, required=False, allow_null=True)
    source = OptionalText()  # type: ignore[assignment]
    speaker = OptionalText()
    role = Choice(Memory.Role.values, required=False, allow_null=True)
    session = OptionalText(help_text="Turns of one session are each other's context.")
    occurred_at = Moment(required=False, help_text="Default now.")
    refs = refs_field()
    metadata = JsonObject(required=False)
    external_id = OptionalText(help_text="Your own id for it, unique in its scope.")
    scope = scope_field()

    def shown_names(self) -> Iterable[str]:
        return MemorySerializer._declared_fields

    def validate_role(self, role: str | None) -> str:
        return role or ""


def revision_field() -> Whole:
    return Whole(1, 2**31 - 1, required=False, help_text="The one that you read. A 409 if it has changed since.")


class MemoryEditSerializer(MemoryChangesSerializer):
    revision = revision_field()


class NewMemorySerializer(MemoryChangesSerializer):
    content = Text(limits.CONTENT_CHARS)
    type = Choice(Memory.Type.values)


class MemorySerializer(Shape):
    """Use it through `show`."""

    id = serializers.UUIDField()
    content = serializers.CharField()
    type = serializers.ChoiceField(Memory.Type.values)
    title = Label()
    tags = serializers.ListField(child=serializers.CharField())
    priority = serializers.IntegerField()
    confidence = serializers.FloatField()
    importance = serializers.IntegerField()
    emotion = Label()
    valence = serializers.FloatField(allow_null=True)
    arousal = serializers.FloatField(allow_null=True)
    emotion_estimated = serializers.BooleanField(
        read_only=True, help_text="Whether the label was estimated, not given."
    )
    estimated_fields = serializers.ListField(
        child=serializers.CharField(), help_text="Among emotion, valence and arousal."
    )
    source = Label()  # type: ignore[assignment]
    speaker = Label()
    role = Label()
    session = Label()
    occurred_at = Moment()
    refs = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="Those that the caller may see."
    )
    supersedes = Label(read_only=True, help_text="The version before, if the caller may see it.")
    superseded_by = Label(read_only=True, help_text="The version that retired it, likewise.")
    updated_by = Label(read_only=True, help_text="A later memory that changes what this one says.")
    rejected = serializers.BooleanField(
        read_only=True, help_text="Whether a person rejected a statement of it in review."
    )
    decision = DecisionSerializer(
        allow_null=True, read_only=True, help_text="The parts of a decision trace. Null for anything else."
    )
    metadata = JsonObject()
    external_id = Label()
    scope = serializers.CharField()
    agent = Label(read_only=True, help_text="The agent that stored it. Null where a member did.")
    author = serializers.CharField()
    state = serializers.ChoiceField(Memory.State.values)
    revision = serializers.IntegerField()
    activation = serializers.FloatField(read_only=True, help_text="ACT-R base level, with ages in days.")
    archives_at = Moment(
        allow_null=True,
        read_only=True,
        help_text="Unless it is used again. The present if it is due already. Null: never, or not active.",
    )
    recall_count = serializers.IntegerField()
    last_recalled_at = Moment(allow_null=True)
    created_at = Moment()
    updated_at = Moment()

    def to_representation(self, memory: Memory) -> dict[str, Any]:
        """Written out, since going through the fields takes ten times as long. The contract tests compare the two."""
        links, history, author, usage = self.context["links"], history_of(memory), memory.author, memory.usage
        # A version that was restored and superseded again has several successors, of which the last counts.
        successors, updated_by = links[memory.pk, SUPERSEDED_BY], self.context["updated_by"].get(memory.pk)
        decision, due_at = decision_of(memory), archives_at(memory, self.context["now"])
        return {
            "id": str(memory.uid),
            "content": memory.content,
            "type": str(memory.type),
            "title": memory.title or None,
            "tags": list(memory.tags),
            "priority": memory.priority,
            "confidence": float(memory.confidence),
            "importance": memory.importance,
            "emotion": memory.emotion or None,
            "valence": None if memory.valence is None else float(memory.valence),
            "arousal": None if memory.arousal is None else float(memory.arousal),
            "emotion_estimated": "emotion" in memory.emotion_estimated,
            "estimated_fields": list(memory.emotion_estimated),
            "source": memory.source or None,
            "speaker": memory.speaker or None,
            "role": memory.role or None,
            "session": memory.session or None,
            "occurred_at": format_moment(memory.occurred_at),
            "refs": links[memory.pk, Link.Kind.CITES],
            "supersedes": next(iter(links[memory.pk, Link.Kind.SUPERSEDES]), None),
            "superseded_by": successors[-1] if successors and not memory.is_live else None,
            "updated_by": str(updated_by) if updated_by else None,
            "rejected": memory.pk in self.context["rejected"],
            "decision": DecisionSerializer(decision).data if decision else None,
            "metadata": memory.metadata,
            "external_id": memory.external_id or None,
            "scope": memory.scope.name,
            "agent": author.name if author.kind == Principal.Kind.AGENT else None,
            "author": author.handle,
            "state": str(memory.state),
            "revision": memory.revision,
            "activation": round(fading().activation(history, self.context["now"]), 4),
            "archives_at": format_moment(due_at) if due_at else None,
            "recall_count": usage.recall_count,
            "last_recalled_at": format_moment(usage.last_recalled_at) if usage.last_recalled_at else None,
            "created_at": format_moment(memory.created_at),
            "updated_at": format_moment(memory.updated_at),
        }


def show(actor: Actor, memories: Sequence[Memory], now: datetime | None = None) -> list[dict[str, Any]]:
    """Memories that were read with `for_display`, as JSON."""
    ids = [memory.pk for memory in memories]
    context = {"links": visible_links(actor, memories), "now": now or timezone.now()}
    context |= {"updated_by": updates.updated_by(ids, now), "rejected": updates.rejected(ids)}
    return list(map(MemorySerializer(context=context).to_representation, memories))


class Lines(OptionalText):
    """A text, or a list of them that becomes one line each."""

    def to_internal_value(self, data: Any) -> str:
        is_lines = isinstance(data, list) and all(isinstance(line, str) for line in data)
        return super().to_internal_value("\n".join(data) if is_lines else data)


class NewAlternativeSerializer(Input):
    misnomers = {"reason": "rejected", "why": "rejected", "name": "option"}

    option = Text(limits.CONTENT_CHARS)
    rejected = OptionalText(limits.CONTENT_CHARS, help_text="Why.")


class NewDecisionSerializer(MemoryChangesSerializer):
    misnomers = {"content": "choice", "decision": "choice", "reason": "rationale", "why": "rationale"}

    content = type = None  # type: ignore[assignment]
    choice = Text(limits.CONTENT_CHARS)
    context = Text(limits.CONTENT_CHARS)  # type: ignore[assignment]
    rationale = Text(limits.CONTENT_CHARS)
    tradeoffs = Lines(limits.CONTENT_CHARS, help_text="A list of texts is taken too.")
    alternatives = Items(NewAlternativeSerializer(), limits.ALTERNATIVES, required=False)
    supersedes = Text(64, required=False, help_text="The id of a memory that this decision replaces.")
    revision = revision_field()


class HintsWantedSerializer(Input):
    misnomers = {"query": "context", "text": "context", "limit": "n"}

    context = Text(limits.QUERY_CHARS, required=False, allow_blank=True)  # type: ignore[assignment]
    terms = Items(Text(limits.TAG_CHARS), limits.HINT_TERMS, required=False, help_text="Words or phrases.")
    n = Whole(1, limits.HINTS, default=DEFAULT_HINTS)
    scopes = scopes_field()


class NewVersionSerializer(MemoryEditSerializer):
    content = Text(limits.CONTENT_CHARS)


class UpdateSerializer(Input):
    misnomers = {"updated_by": "by", "later": "by"}

    by = Text(64, help_text="The id of the later memory.")


class UndoUpdateSerializer(UpdateSerializer):
    by = Text(64, required=False, help_text="The id of the later memory. Left out: all that change it.")


SHOWN_STATES = [state for state in Reflection.State.values if state != Reflection.State.RETIRED]


class ReflectionIdsSerializer(Input):
    ids = Items(Text(64), limits.PAGE_ROWS)
