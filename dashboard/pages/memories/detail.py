"""One memory's page, with the chart of its activation. Looking at it is not a use."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.utils import timezone
from rest_framework import serializers

from accounts import scope_names
from core import limits
from dashboard.audiences import audience_of
from dashboard.charts import Series, time_chart
from dashboard.page_request import PAGE_ROWS, PageRequest
from dashboard.pages.memories.histogram import PRIORITIES
from dashboard.pages.memories.updates import updates_of
from dashboard.views import page
from facts.models import Assertion
from memories import chain, lineage
from memories.activation import KEPT_USES, History
from memories.archive import archives_at, fading, history_of
from memories.decisions import decision_of
from memories.filters import NEWEST_FIRST
from memories.lookup import find_memory
from memories.models import Link, Memory
from web.fields import Input, Whole

SAMPLES = 80
# Activation leaps at a use and has lost most of the leap within hours. The curve is read this long after each.
AFTER_USE = [timedelta(hours=hours) for hours in (1, 3, 8, 24, 48)]
# A day of archiving further off than this many times the memory's age would squeeze its past into a corner.
FURTHEST = 6
SHORTEST_AGE = timedelta(days=20)

TURNS_AROUND = 3
VERSIONS_AROUND = 20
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


@dataclass(frozen=True)
class ActivationCurve:
    chart: dict[str, Any]
    activation: float
    # None for a memory that is kept for ever.
    threshold: float | None
    fades_at: datetime | None
    stops_short: bool
    # It has faded, and the archive has yet to take it.
    is_due: bool


def _curve(memory: Memory, now: datetime, *, to_the_end: bool = False) -> ActivationCurve:
    rule, history = fading(), history_of(memory)
    lifetime = rule.lifetime_days(memory.importance, memory.priority)
    threshold = -rule.decay * math.log(lifetime) if math.isfinite(lifetime) else None
    fades_at = rule.fades_at(history, memory.importance, memory.priority) if memory.is_live else None
    uses = [memory.occurred_at, *history.recent]
    start, present = min(uses), max(now, *(use + AFTER_USE[0] for use in uses))
    age = max(present - start, SHORTEST_AGE)
    stops_short = bool(fades_at and not to_the_end and fades_at - present > FURTHEST * age)
    ahead = min(age, timedelta(days=90))
    end = fades_at if fades_at and fades_at > present and not stops_short else present + ahead
    marks = {use + AFTER_USE[0] for use in uses}
    near_uses = {use + delay for use in uses for delay in (-timedelta(minutes=1), *AFTER_USE)}
    evenly = {start + (end - start) * (step / SAMPLES) for step in range(1, SAMPLES)}
    between_uses = {each for each in near_uses | evenly if not any(use <= each < use + AFTER_USE[0] for use in uses)}
    crossing = {fades_at} if fades_at and not stops_short else set()
    moments = sorted({now, *(each for each in {*between_uses, *marks, *crossing, present, end} if start < each <= end)})
    values = {each: round(rule.activation(_as_of(history, each), each), 3) for each in moments}
    activation = rule.activation(history, now)
    values[now] = round(activation, 3)
    is_due = archives_at(memory, now) == now

    def at(chosen: set[datetime]) -> list[float | None]:
        return [values[each] if each in chosen else None for each in moments]

    series = [
        Series("Activation", at({each for each in moments if each <= present}), "area"),
        Series("If unused", at({each for each in moments if each >= present}), "dashed", "quiet"),
        Series("Uses", at(marks), "points", "teal"),
        Series("Now", at({now}), "points"),
    ]
    if threshold is not None:
        series.append(Series("Archive threshold", [round(threshold, 3)] * len(moments), "dashed", "warn"))
    if crossing:
        series.append(Series("Fell below it" if is_due else "Archived", at(crossing), "points", "bad"))
    return ActivationCurve(time_chart(moments, series), activation, threshold, fades_at, stops_short, is_due)


def _as_of(history: History, moment: datetime) -> History:
    """The history as it stood then. Uses whose times were not kept count as evenly spread, as in activation itself."""
    kept = [use for use in history.recent if use <= moment]
    unkept = history.count - len(history.recent)
    if kept or not unkept or not history.recent or moment <= history.occurred_at:
        return History(history.occurred_at, len(kept) + (unkept if kept else 0), kept)
    gap = (min(history.recent) - history.occurred_at) / (unkept + 1)
    count = min(int((moment - history.occurred_at) / gap), unkept) if gap else unkept
    # Their mean age stands for them, since single times would draw leaps that nobody recorded.
    latest = [moment - gap * (index + 0.5) for index in range(min(count, KEPT_USES))]
    return History(history.occurred_at, count, latest)


class MemoryDetailQuery(Input):
    depth = Whole(1, limits.CHAIN_DEPTH, required=False)
    to_the_end = serializers.BooleanField(default=False)


@page
def memory(visit: PageRequest, id: str) -> HttpResponse:
    found, query = find_memory(visit.actor, id), visit.query(MemoryDetailQuery)
    assertions = Assertion.objects.visible_to(visit.actor).filter(source=found)
    version_ids = lineage.version_ids(found)
    return visit.render(
        "memories/memory.html",
        memory=found,
        audience=audience_of(visit.actor, found.scope),
        decision=decision_of(found),
        priority=PRIORITIES[str(found.priority)],
        curve=_curve(found, timezone.now(), to_the_end=query["to_the_end"]),
        metadata=list(islice(_flattened(found.metadata), METADATA_ROWS)) if found.metadata else [],
        turns=_conversation(found),
        assertions=assertions.select_related("slot__entity", "slot__object").order_by("-pk")[:PAGE_ROWS],
        **updates_of(found),
        **_versions(visit, found, version_ids),
        **_links(visit, found, version_ids, query.get("depth")),
    )


def _versions(visit: PageRequest, memory: Memory, version_ids: list[int]) -> dict[str, Any]:
    versions = Memory.objects.visible_to(visit.actor).filter(pk__in=version_ids).for_display()
    rival_id = None if memory.is_live else lineage.live_version_ids([memory.pk]).get(memory.pk)
    in_force = versions.filter(pk=rival_id).first() if rival_id else None
    # However long the chain, each version can be reached from its neighbours.
    later = versions.filter(pk__gt=memory.pk).order_by("pk")[:VERSIONS_AROUND]
    earlier = versions.filter(pk__lt=memory.pk).order_by("-pk")[:VERSIONS_AROUND]
    shown = {memory, *later, *earlier, *([in_force] if in_force else [])}
    return {
        "versions": sorted(shown, key=lambda version: -version.pk),
        "version_count": versions.count(),
        "in_force": in_force,
        "has_live_version": bool(rival_id),
    }


def _links(visit: PageRequest, memory: Memory, version_ids: list[int], depth: int | None) -> dict[str, Any]:
    walked = chain.walk(visit.actor, memory, depth or chain.DEFAULT_DEPTH, [scope_names.EVERYTHING])
    linked = [
        (LINK_WORDS[str(step.kind), str(step.direction)], step)
        for step in walked.steps[1:]
        if step.kind != Link.Kind.SUPERSEDES or step.memory.pk not in version_ids
    ]
    shown = linked if depth else linked[:LINKS_AT_FIRST]
    return {
        "linked": shown,
        "links_go_on": bool(linked) and (walked.truncated or len(shown) < len(linked)),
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
