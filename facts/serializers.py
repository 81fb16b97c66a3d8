"""Serializers of facts, relations and entities, shared by REST, MCP, the dashboard and imports."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import F, prefetch_related_objects
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from accounts.access import Actor
from core import limits
from facts.doubts import questioned
from facts.models import Assertion, Entity, Fact
from facts.models.timelines import UNKNOWN_START
from facts.names import name_digest
from web.endpoint import reveal_field, scope_field, scopes_field
from web.fields import Input, Label, Moment, Number, Text, Whole
from web.pagination import PageQuery

# The first statement and the latest ones. `confirmations` counts them all.
SOURCES_SHOWN = 20


class StartField(Moment):
    def to_representation(self, value: datetime) -> str | None:  # type: ignore[override]
        return None if value == UNKNOWN_START else super().to_representation(value)


class FactSourceSerializer(serializers.Serializer):
    memory = serializers.UUIDField(source="memory_uid", allow_null=True, help_text="Null where it was set directly.")
    by = serializers.CharField(source="author.handle", help_text="Who set it, or wrote the memory.")
    origin = serializers.CharField(help_text="`direct`, or how it was extracted: `local` or `llm`.")
    recorded_at = Moment()


class _HeldSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    scope = serializers.CharField(source="scope.name")
    valid_from = StartField(allow_null=True, help_text="Null where only its end is known.")
    valid_to = Moment(allow_null=True, help_text="The first moment at which it no longer held.")
    known_from = Moment(help_text="Since when it has been known with these dates.")
    known_to = Moment(allow_null=True)
    category = Label()
    confidence = serializers.FloatField()
    permanent = serializers.BooleanField()
    sources = serializers.SerializerMethodField(help_text=f"The first and the latest, {SOURCES_SHOWN} at most.")
    confirmations = serializers.SerializerMethodField(help_text="How often it was stated again.")
    questioned_by = serializers.SerializerMethodField(help_text="A later memory that casts doubt on it.")

    @extend_schema_field(serializers.UUIDField(allow_null=True))
    def get_questioned_by(self, fact: Fact) -> str | None:
        later = self.context["questioned"].get(fact.pk)
        return later and str(later.uid)

    @extend_schema_field(FactSourceSerializer(many=True))
    def get_sources(self, fact: Fact) -> list[dict[str, Any]]:
        sources = self.context["sources"]
        return [sources[id] for id in _shown_ids(fact) if id in sources]

    def get_confirmations(self, fact: Fact) -> int:
        return len(fact.assertion_ids) - 1


class FactSerializer(_HeldSerializer):
    entity = serializers.CharField(source="slot.entity.name")
    key = serializers.CharField(source="slot.key")
    value = serializers.CharField()


class RelationSerializer(_HeldSerializer):
    subject = serializers.CharField(source="slot.entity.name")
    predicate = serializers.CharField(source="slot.key")
    object = serializers.CharField(source="slot.object.name")


def show_facts(actor: Actor, facts: Iterable[Fact]) -> list[dict[str, Any]]:
    return _show(FactSerializer, actor, list(facts))


def show_relations(actor: Actor, facts: Iterable[Fact]) -> list[dict[str, Any]]:
    return _show(RelationSerializer, actor, list(facts))


def show_sources(actor: Actor, assertion_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    """By assertion. One whose memory has moved out of the caller's sight is left out."""
    wanted = Assertion.objects.filter(pk__in=assertion_ids, team=actor.team)
    visible = wanted.filter(source=None) | wanted.filter(source__scope__in=actor.scopes())
    found = list(visible.select_related("author").defer("value").annotate(memory_uid=F("source__uid")))
    return dict(zip((each.pk for each in found), FactSourceSerializer(found, many=True).data, strict=True))


def _show(shape: type[_HeldSerializer], actor: Actor, facts: list[Fact]) -> list[dict[str, Any]]:
    prefetch_related_objects(facts, "scope", "slot__entity", "slot__object")
    sources = show_sources(actor, [id for fact in facts for id in _shown_ids(fact)])
    return list(shape(facts, many=True, context={"sources": sources, "questioned": questioned(facts)}).data)


def _shown_ids(fact: Fact) -> list[int]:
    return fact.assertion_ids[:1] + fact.assertion_ids[1:][1 - SOURCES_SHOWN :]


class EntitySerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    name = serializers.CharField()
    aliases = serializers.SerializerMethodField()
    scope = serializers.CharField(source="scope.name")
    fact_count = serializers.SerializerMethodField(help_text="Its current values.")
    relation_count = serializers.SerializerMethodField(help_text="Its current relations, in both directions.")
    created_at = Moment()

    def get_aliases(self, entity: Entity) -> list[str]:
        own = name_digest(entity.name)
        return sorted(name.text for name in entity.names.all() if name.digest != own)

    def get_fact_count(self, entity: Entity) -> int:
        return self.context["facts"][entity.pk]

    def get_relation_count(self, entity: Entity) -> int:
        return self.context["relations"][entity.pk]


class EntityAliasSerializer(Input):
    misnomers = {"name": "alias"}

    alias = Text(limits.NAME_CHARS)


class EntityMergeSerializer(Input):
    into = Text(limits.NAME_CHARS, help_text="The id of the entity that stays.")


class StatementDetailsSerializer(Input):
    category = Text(limits.NAME_CHARS, required=False, allow_blank=True)
    confidence = Number(min_value=0, max_value=1, required=False, help_text="Default 0.9.")
    permanent = serializers.BooleanField(required=False, help_text="It has always held, as a birthday does.")
    valid_from = Moment(required=False, help_text="Default now.")
    valid_to = Moment(required=False, help_text="The first moment at which it no longer holds.")
    scope = scope_field()


class FactValueField(Text):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).lower() if isinstance(data, bool) else data)


class NewFactSerializer(StatementDetailsSerializer):
    misnomers = {"subject": "entity", "attribute": "key", "predicate": "key", "object": "value", "as_of": "valid_from"}

    entity = Text(limits.NAME_CHARS)
    key = Text(limits.NAME_CHARS)
    value = FactValueField(limits.FACT_VALUE_CHARS)


class WhenQuery(Input):
    scope = scopes_field()
    as_of = Moment(required=False, help_text="What held at this moment.")
    known_at = Moment(required=False, help_text="Answer from what was known at this moment.")


class TimelineQuery(WhenQuery, PageQuery):
    category = Text(limits.NAME_CHARS, required=False)
    history = serializers.BooleanField(default=False, help_text="Past and future values too.")


class FactQuery(TimelineQuery):
    misnomers = {"query": "q", "search": "q", "n": "limit", "subject": "entity"}

    entity = Text(limits.NAME_CHARS, required=False)
    key = Text(limits.NAME_CHARS, required=False)
    q = Text(limits.QUERY_CHARS, required=False, help_text="Search by words and meaning: one page, best first.")
    reveal = reveal_field()


class EndingSerializer(Input):
    misnomers = {"at": "valid_to"}

    valid_to = Moment(required=False, help_text="Default now.")


def given(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: values[name] for name in names if name in values}


class GraphReadingSerializer(Input):
    scope = scopes_field()
    as_of = Moment(required=False, help_text="The relations that held at this moment. By default now.")


class GraphQuery(GraphReadingSerializer):
    misnomers = {"name": "entity", "node": "entity", "q": "entity", "hops": "depth"}

    entity = Text(limits.QUERY_CHARS, required=False, help_text="A name or alias. Left out: the most connected part.")
    depth = Whole(0, limits.GRAPH_DEPTH, default=1, help_text="Hops from the entity, in either direction.")
    limit = Whole(2, limits.GRAPH_NODES, default=limits.GRAPH_NODES, help_text="The most nodes to return.")


class GraphNodeSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="Of the entity. Where several scopes have the name, of the oldest.")
    name = serializers.CharField()
    depth = serializers.IntegerField(allow_null=True, help_text="Hops from the entity asked for.")


class GraphEdgeSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="relation.uid", help_text="Of the relation or fact in the first of `scopes`.")
    kind = serializers.CharField(source="relation.kind", help_text="`relation`, or `fact` where a value is the object.")
    subject = serializers.CharField()
    predicate = serializers.CharField(source="relation.predicate")
    object = serializers.CharField()
    scopes = serializers.ListField(child=serializers.CharField())
    valid_from = Moment(source="relation.valid_from")
    valid_to = Moment(source="relation.valid_to", allow_null=True)
    confidence = serializers.FloatField(source="relation.confidence")
    questioned_by = serializers.UUIDField(allow_null=True, help_text="A later memory that casts doubt on it.")


class GraphSerializer(serializers.Serializer):
    nodes = GraphNodeSerializer(many=True)
    edges = GraphEdgeSerializer(many=True)
    truncated = serializers.BooleanField(help_text="Whether a cap left something out.")


class NewRelationSerializer(StatementDetailsSerializer):
    misnomers = {"from": "subject", "source": "subject", "type": "predicate", "to": "object", "target": "object"}

    subject = Text(limits.NAME_CHARS)
    predicate = Text(limits.NAME_CHARS)
    object = Text(limits.NAME_CHARS)
