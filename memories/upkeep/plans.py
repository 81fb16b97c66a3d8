"""Upkeep plans: what a run would do to one bounded part of a scope, and what it spares. Nothing here changes
anything.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import StrEnum
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import Actor
from accounts.models import Scope
from core import limits
from core.database import fetch, subquery
from core.turns import giving_way
from memories.models import LIVE_STATES, Memory, Summary, UpkeepRun, Usage
from memories.updates.links import changes_of
from memories.upkeep import derived
from memories.upkeep.clusters import find_clusters
from memories.upkeep.duplicates import find_copies, kept_copies
from memories.upkeep.embeddings import EmbeddingMatrix, load_meanings
from memories.upkeep.summaries import merged_ids

# A memory counts once for each of these that it begins, since long ones cost more to read and to compare.
BYTES_PER_COUNT = 2_000
# Rows that are turned into memories at a time.
READ_ROWS = 200

_BOUNDS = """
    SELECT min(id), max(id) FROM (
        SELECT id, (sum(weight) OVER (ORDER BY id DESC) - weight) / %(most)s AS part
        FROM memories_memory, LATERAL (VALUES (
            1 + (octet_length(content) + octet_length(title) + pg_column_size(metadata)) / %(bytes)s
        )) counted (weight)
        WHERE id IN ({ids})
    ) placed GROUP BY part ORDER BY part
"""

# Just above the default of 5, so that whatever its author rated as mattering stays.
MAX_IMPORTANCE = 6
# However few days a run is given, a use within these is recent.
RECENT_DAYS = 30

MIN_CLUSTER = 3
OLDER_THAN_DAYS = 90
MAX_PRIORITY = 0


@dataclass(frozen=True)
class Part:
    # The live ones, oldest first.
    memories: QuerySet[Memory]
    of: int


def _part_of(memories: QuerySet[Memory], number: int) -> Part:
    """Part 1 is the newest. Memories in every state count, so that tidying one part does not shift the others."""
    sizes = {"most": limits.UPKEEP_MEMORIES, "bytes": BYTES_PER_COUNT}
    bounds = fetch(_BOUNDS.format(ids=subquery(memories.values("pk"))), sizes)
    chosen = memories.filter(pk__range=bounds[number - 1]) if number <= len(bounds) else memories.none()
    return Part(chosen.filter(state__in=LIVE_STATES).defer("terms").order_by("pk"), max(len(bounds), 1))


class Reason(StrEnum):
    IMPORTANT = "important"
    RECENTLY_USED = "recently_used"
    FACT_SOURCE = "fact_source"
    REPLACES_OLD_VALUE = "replaces_old_value"

    @property
    def label(self) -> str:
        return {
            Reason.IMPORTANT: "Important",
            Reason.RECENTLY_USED: "Recently used",
            Reason.FACT_SOURCE: "A current fact rests on it",
            Reason.REPLACES_OLD_VALUE: "An outdated value would come back",
        }[self]


@dataclass(frozen=True)
class Rules:
    older_than_days: float = 0
    max_importance: int = MAX_IMPORTANCE
    include_used: bool = False
    include_fact_sources: bool = False


def _find_spared(rules: Rules, old: Sequence[Memory], copies: Sequence[Memory] = ()) -> dict[int, Reason]:
    """By id, those that must stay. A copy's words remain in another memory, so only a fact can hold it back."""
    spared = {memory.pk: Reason.IMPORTANT for memory in old if memory.importance > rules.max_importance}
    if old and not rules.include_used:
        since = timezone.now() - timedelta(days=max(rules.older_than_days, RECENT_DAYS))
        used = Usage.objects.filter(pk__in=[memory.pk for memory in old], recent__0__gte=since)
        spared = dict.fromkeys(used.values_list("pk", flat=True), Reason.RECENTLY_USED) | spared
    if going := {memory.pk for memory in (*old, *copies)} - spared.keys():
        reason = Reason.REPLACES_OLD_VALUE if rules.include_fact_sources else Reason.FACT_SOURCE
        spared |= dict.fromkeys(derived.facts().needed(going, may_lapse=rules.include_fact_sources), reason)
        # Without its successor, a memory that stays would pass for true again.
        leaving = {memory.pk for memory in old} - spared.keys()
        changes = [each for each in changes_of(leaving) if each.is_sure and each.later_id in leaving]
        for change in sorted(changes, key=lambda each: (each.occurred_at, each.later_id)):
            if change.earlier_id not in going or change.earlier_id in spared:
                spared[change.later_id] = Reason.REPLACES_OLD_VALUE
    return spared


@dataclass(frozen=True)
class Plan:
    operation: str
    old: list[Memory] = field(default_factory=list)
    # Each copy, with the memory that is kept in its place.
    copies: list[tuple[Memory, Memory]] = field(default_factory=list)
    clusters: list[list[Memory]] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)
    # How many the scope has. This plan is for one.
    parts: int = 1
    rules: Rules = field(default_factory=Rules)
    spared: list[tuple[Memory, Reason]] = field(default_factory=list)
    fact_changes: list[derived.FactChange] = field(default_factory=list)

    @property
    def to_forget(self) -> list[Memory]:
        return [*self.old, *(copy for copy, _ in self.copies)]

    @property
    def count(self) -> int:
        return len(self.old) + len(self.copies) + len(self.clusters)

    @property
    def fingerprint(self) -> str:
        """The same for two plans that do the same to the same memories, with no edit in between."""
        steps: list[Sequence[Sequence[Memory]]] = [[[memory] for memory in self.old], self.copies, self.clusters]
        named = [sorted([f"{each.uid} {each.updated_at}" for each in group] for group in step) for step in steps]
        return hashlib.sha256(repr([str(self.operation), named, self.fact_changes]).encode()).hexdigest()

    def checked(self) -> "Plan":
        """Less what its rules spare as things stand now, and with the facts that the rest would change."""
        reasons = _find_spared(self.rules, self.old, [copy for copy, _ in self.copies])
        going = [memory.pk for memory in self.to_forget if memory.pk not in reasons]
        return replace(
            self,
            old=[memory for memory in self.old if memory.pk not in reasons],
            copies=[(copy, kept) for copy, kept in self.copies if copy.pk not in reasons],
            spared=self.spared + [(memory, reasons[memory.pk]) for memory in self.to_forget if memory.pk in reasons],
            fact_changes=derived.facts().changes(going) if going else [],
        )


def scope_for(actor: Actor, name: str | None, *, dry_run: bool) -> Scope:
    """Looking takes the right to read, applying the right to write. A sub-scope yet to be written comes unsaved."""
    if not dry_run:
        return actor.scope_to_write(name)
    name = actor.one_scope_name(name)
    found = Scope.objects.filter(pk__in=actor.scopes_to_read([name], field="scope")).first()
    return found or Scope(team=actor.team, name=name)


def plan_prune(
    scope: Scope,
    *,
    older_than_days: float = OLDER_THAN_DAYS,
    max_priority: int = MAX_PRIORITY,
    part: int = 1,
    **rules: Any,
) -> Plan:
    """`rules` are those of `Rules`, which say what is spared."""
    read = _part_of(_aged(_originals(scope), older_than_days, max_priority), part)
    old = list(read.memories.only("uid", "state", "updated_at", "importance"))
    return Plan(UpkeepRun.Operation.PRUNE, old, parts=read.of, rules=Rules(older_than_days, **rules)).checked()


def plan_merge(scope: Scope, *, min_cluster: int = MIN_CLUSTER, part: int = 1) -> Plan:
    read = _part_of(_originals(scope), part)
    memories = list(giving_way(read.memories.iterator(READ_ROWS)))
    meanings = load_meanings(scope.pk, [memory.pk for memory in memories])
    clusters = _clusters(scope, memories, meanings, min_cluster, without=set())
    return Plan(UpkeepRun.Operation.MERGE, clusters=clusters, degraded=list(meanings.degraded), parts=read.of)


def plan_curate(
    scope: Scope,
    *,
    min_cluster: int = MIN_CLUSTER,
    older_than_days: float = OLDER_THAN_DAYS,
    max_priority: int = MAX_PRIORITY,
    part: int = 1,
    **rules: Any,
) -> Plan:
    """Each step looks at what the one before leaves, so no copy gives way to a memory that is itself going."""
    read = _part_of(_originals(scope), part)
    aged = list(_aged(read.memories, older_than_days, max_priority))
    plan = Plan(UpkeepRun.Operation.CURATE, aged, parts=read.of, rules=Rules(older_than_days, **rules)).checked()
    stale = {memory.pk for memory in plan.old}
    memories = [memory for memory in giving_way(read.memories.iterator(READ_ROWS)) if memory.pk not in stale]
    # What has been spared is not then forgotten as a copy.
    wanted = kept_copies(scope.pk) | {memory.pk for memory, _ in plan.spared}
    if copies := [(copy, kept) for copy, kept in find_copies(memories) if copy.pk not in wanted]:
        plan = replace(plan, copies=copies).checked()
    meanings = load_meanings(scope.pk, [memory.pk for memory in memories])
    clusters = _clusters(scope, memories, meanings, min_cluster, without={copy.pk for copy, _ in plan.copies})
    return replace(plan, clusters=clusters, degraded=list(meanings.degraded))


def _aged(memories: QuerySet[Memory], older_than_days: float, max_priority: int) -> QuerySet[Memory]:
    before = timezone.now() - timedelta(days=older_than_days)
    return memories.filter(occurred_at__lt=before, priority__lte=max_priority)


def _originals(scope: Scope) -> QuerySet[Memory]:
    """In every state. Summaries follow their members, and are not themselves merged or pruned."""
    summaries = Summary.objects.filter(scope=scope.pk or 0).values("pk")
    return Memory.objects.filter(team=scope.team_id, scope=scope.pk or 0).exclude(pk__in=summaries)


def _clusters(
    scope: Scope, memories: list[Memory], meanings: EmbeddingMatrix, min_cluster: int, *, without: set[int]
) -> list[list[Memory]]:
    taken = without | merged_ids(scope.pk)
    rows = [row for row, memory in enumerate(memories) if memory.pk not in taken]
    return find_clusters([memories[row] for row in rows], meanings.of(rows), min_cluster)
