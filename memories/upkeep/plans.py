"""What upkeep would do to a scope. Nothing here changes anything, so a dry run and a real one share their plan."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import Actor
from accounts.models import Scope
from memories.models import Memory, Summary, UpkeepRun
from memories.upkeep import derived
from memories.upkeep.clusters import find_clusters
from memories.upkeep.copies import find_copies
from memories.upkeep.meanings import Meanings, load_meanings
from memories.upkeep.parts import part_of
from memories.upkeep.repeats import kept_copies
from memories.upkeep.spared import Reason, Rules, find_spared
from memories.upkeep.summaries import merged_ids

MIN_CLUSTER = 3
OLDER_THAN_DAYS = 90
MAX_PRIORITY = 0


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
        reasons = find_spared(self.rules, self.old, [copy for copy, _ in self.copies])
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
    read = part_of(_aged(_originals(scope), older_than_days, max_priority), part)
    old = list(read.memories.only("uid", "state", "updated_at", "importance"))
    return Plan(UpkeepRun.Operation.PRUNE, old, parts=read.of, rules=Rules(older_than_days, **rules)).checked()


def plan_merge(scope: Scope, *, min_cluster: int = MIN_CLUSTER, part: int = 1) -> Plan:
    read = part_of(_originals(scope), part)
    memories = list(read.memories)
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
    read = part_of(_originals(scope), part)
    aged = list(_aged(read.memories, older_than_days, max_priority))
    plan = Plan(UpkeepRun.Operation.CURATE, aged, parts=read.of, rules=Rules(older_than_days, **rules)).checked()
    stale = {memory.pk for memory in plan.old}
    memories = [memory for memory in read.memories if memory.pk not in stale]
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
    scope: Scope, memories: list[Memory], meanings: Meanings, min_cluster: int, *, without: set[int]
) -> list[list[Memory]]:
    taken = without | merged_ids(scope.pk)
    rows = [row for row, memory in enumerate(memories) if memory.pk not in taken]
    return find_clusters([memories[row] for row in rows], meanings.of(rows), min_cluster)
