"""Table rows: facts and relations as the templates show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import prefetch_related_objects

from dashboard.page_request import PageRequest
from dashboard.pages.facts.moments import TimeFilter, url_at
from facts.conflicts import disputed
from facts.doubts import questioned
from facts.links import targets
from facts.models import Fact
from facts.models.timelines import UNKNOWN_START
from facts.serializers import show_facts
from memories.models import Memory

EXCERPT_CHARS = 160


@dataclass(frozen=True)
class Row:
    fact: Fact
    # `holds`, `ended` or `upcoming`, at the moment shown.
    standing: str
    is_disputed: bool
    is_editable: bool
    entity_url: str
    # Of a relation's object, or of the entity that a value names.
    object_url: str
    questioned_by: UUID | None
    sources: list[dict[str, Any]]

    @property
    def id(self) -> str:
        """What holds goes by its slot, so that a value being edited stays in place when an agent replaces it."""
        return f"slot-{self.fact.slot_id}" if self.standing == "holds" else f"fact-{self.fact.uid}"

    @property
    def start(self) -> datetime | None:
        return None if self.fact.valid_from == UNKNOWN_START else self.fact.valid_from

    @property
    def value(self) -> str:
        return self.fact.slot.object.name if self.fact.slot.object else self.fact.value

    @property
    def kind(self) -> str:
        return "relation" if self.fact.slot.object_id else "fact"


def rows_of(visit: PageRequest, facts: Sequence[Fact], moments: TimeFilter, *, with_sources: bool = False) -> list[Row]:
    prefetch_related_objects(facts, "scope", "slot__entity", "slot__object")
    in_dispute = disputed(facts, {*visit.scope_ids, *(fact.scope_id for fact in facts)})
    sources = _sources(visit, facts) if with_sources else {}
    named, doubts = targets(facts, visit.scope_ids, moments.known_at), questioned(facts)
    shown = moments.shown
    rows = []
    for fact in facts:
        slot, standing = fact.slot, _standing(fact, shown)
        is_present_value = standing == "holds" and not moments.is_set and not slot.object_id
        other = slot.object or named.get(fact.pk)
        rows.append(
            Row(
                fact,
                standing,
                is_disputed=fact.pk in in_dispute,
                is_editable=is_present_value and fact.scope_id in visit.writable,
                entity_url=url_at(visit, "entity", slot.entity.uid),
                object_url=url_at(visit, "entity", other.uid) if other else "",
                questioned_by=doubts[fact.pk].uid if fact.pk in doubts else None,
                sources=sources.get(fact.pk, []),
            )
        )
    return rows


def _standing(fact: Fact, moment: datetime) -> str:
    if fact.valid_from > moment:
        return "upcoming"
    return "ended" if fact.valid_to and fact.valid_to <= moment else "holds"


def _sources(visit: PageRequest, facts: Sequence[Fact]) -> dict[int, list[dict[str, Any]]]:
    """Those that the API gives, each with the opening of its memory."""
    cited = {fact.pk: shown["sources"] for fact, shown in zip(facts, show_facts(visit.actor, facts), strict=True)}
    uids = {source["memory"] for sources in cited.values() for source in sources} - {None}
    memories = Memory.objects.visible_to(visit.actor).filter(uid__in=uids)
    excerpts = {str(each.uid): each.content[:EXCERPT_CHARS] for each in memories.only("uid", "title", "content")}
    return {
        pk: [
            {**source, "excerpt": excerpts.get(source["memory"]), "at": datetime.fromisoformat(source["recorded_at"])}
            for source in sources
        ]
        for pk, sources in cited.items()
    }
