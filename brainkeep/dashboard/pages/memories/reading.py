"""One memory's page. Looking at it is not a use."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.utils import timezone
from rest_framework import serializers

from accounts import scope_names
from brainkeep.dashboard.audiences import audience_of
from brainkeep.dashboard.pages.memories.breakdown import PRIORITIES
from brainkeep.dashboard.pages.memories.curve import curve
from brainkeep.dashboard.views import page
from brainkeep.dashboard.visit import PAGE_ROWS, Visit
from core import limits
from core.api.fields import Input, Whole
from facts.models import Assertion
from memories import chain
from memories.decisions import decision_of
from memories.filters import NEWEST_FIRST
from memories.lookup import find_memory
from memories.models import Link, Memory

TURNS_AROUND = 3
LINKS_AT_FIRST = 12
METADATA_ROWS = 200
LINK_WORDS = {
    ("cites", chain.OUTGOING): "Cites",
    ("cites", chain.INCOMING): "Cited by",
    ("supersedes", chain.OUTGOING): "Supersedes",
    ("supersedes", chain.INCOMING): "Superseded by",
    ("merged_from", chain.OUTGOING): "Merged from",
    ("merged_from", chain.INCOMING): "Merged into",
}


class ReadingQuery(Input):
    depth = Whole(1, limits.CHAIN_DEPTH, required=False)
    to_the_end = serializers.BooleanField(default=False)


@page
def memory(visit: Visit, id: str) -> HttpResponse:
    found, query = find_memory(visit.actor, id), visit.query(ReadingQuery)
    assertions = Assertion.objects.visible_to(visit.actor).filter(source=found)
    return visit.render(
        "memories/memory.html",
        memory=found,
        audience=audience_of(visit.actor, found.scope),
        decision=decision_of(found),
        priority=PRIORITIES[str(found.priority)],
        curve=curve(found, timezone.now(), to_the_end=query["to_the_end"]),
        metadata=list(islice(_flattened(found.metadata), METADATA_ROWS)) if found.metadata else [],
        turns=_conversation(found),
        assertions=assertions.select_related("slot__entity", "slot__object").order_by("-pk")[:PAGE_ROWS],
        **_links(visit, found, query.get("depth")),
    )


def _links(visit: Visit, memory: Memory, depth: int | None) -> dict[str, Any]:
    walked = chain.walk(visit.actor, memory, depth or chain.DEFAULT_DEPTH, [scope_names.EVERYTHING])
    versions, linked = [memory], []
    for step in walked.steps[1:]:
        if step.kind == Link.Kind.SUPERSEDES and step.via in versions:
            versions.append(step.memory)
        else:
            linked.append((LINK_WORDS[str(step.kind), str(step.direction)], step))
    shown = linked if depth else linked[:LINKS_AT_FIRST]
    return {
        "versions": sorted(versions, key=lambda version: -version.pk),
        "in_force": next((version for version in versions if version.is_live), None),
        "linked": shown,
        "links_go_on": walked.truncated or len(shown) < len(linked),
        "further_depth": None if depth == limits.CHAIN_DEPTH else limits.CHAIN_DEPTH,
    }


def _conversation(memory: Memory) -> list[Memory]:
    if not memory.session:
        return []
    turns = Memory.objects.filter(scope=memory.scope_id, session=memory.session).live().for_display()
    earlier = Q(occurred_at__lt=memory.occurred_at) | Q(occurred_at=memory.occurred_at, pk__lt=memory.pk)
    before = list(turns.filter(earlier).order_by(*NEWEST_FIRST)[:TURNS_AROUND])
    after = list(turns.exclude(earlier).exclude(pk=memory.pk).order_by("occurred_at", "pk")[:TURNS_AROUND])
    return [*reversed(before), memory, *after] if before or after else []


def _flattened(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Nested values by their paths, such as `order › lines › 1`."""
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        value = {str(place): item for place, item in enumerate(value, 1)}
    if value and isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, (*path, key))
    else:
        items = value if isinstance(value, list) else [] if isinstance(value, dict) else [value]
        yield " › ".join(path), ", ".join(item if isinstance(item, str) else json.dumps(item) for item in items)
