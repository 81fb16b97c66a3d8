"""What upkeep would do to a scope. Nothing here changes anything, so a dry run and a real one share their plan."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.access import Actor
from accounts.models import Scope
from memories.models import Memory, Summary, UpkeepRun
from memories.upkeep.clusters import find_clusters
from memories.upkeep.copies import find_copies
from memories.upkeep.meanings import Meanings, load_meanings
from memories.upkeep.parts import part_of
from memories.upkeep.repeats import kept_copies
from memories.upkeep.summaries import merged_ids

MIN_CLUSTER = 3
OLDER_THAN_DAYS = 90
MAX_PRIORITY = 0
# Curating does not call stale what its author rated above this.
STALE_IMPORTANCE = 6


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
        return hashlib.sha256(repr([str(self.operation), named]).encode()).hexdigest()


def scope_for(actor: Actor, name: str | None, *, dry_run: bool) -> Scope:
    """Looking takes the right to read, applying the right to write. A sub-scope yet to be written comes unsaved."""
    if not dry_run:
        return actor.scope_to_write(name)
    name = actor.one_scope_name(name)
    found = Scope.objects.filter(pk__in=actor.scopes_to_read([name], field="scope")).first()
    return found or Scope(team=actor.team, name=name)


def plan_prune(
    scope: Scope, *, older_than_days: float = OLDER_THAN_DAYS, max_priority: int = MAX_PRIORITY, part: int = 1
) -> Plan:
    before = timezone.now() - timedelta(days=older_than_days)
    old = part_of(_originals(scope).filter(occurred_at__lt=before, priority__lte=max_priority), part)
    return Plan(UpkeepRun.Operation.PRUNE, list(old.memories.only("uid", "state", "updated_at")), parts=old.of)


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
) -> Plan:
    """Each step looks at what the one before leaves, so no copy gives way to a memory that is itself going."""
    before = timezone.now() - timedelta(days=older_than_days)
    read = part_of(_originals(scope), part)
    aged = read.memories.filter(occurred_at__lt=before, priority__lte=max_priority, importance__lte=STALE_IMPORTANCE)
    stale = list(aged.filter(Q(usage__recent__len=0) | Q(usage__recent__0__lt=before)))
    stale_ids = {memory.pk for memory in stale}
    memories = [memory for memory in read.memories if memory.pk not in stale_ids]
    meanings = load_meanings(scope.pk, [memory.pk for memory in memories])
    wanted = kept_copies(scope.pk)
    copies = [(copy, kept) for copy, kept in find_copies(memories, meanings) if copy.pk not in wanted]
    clusters = _clusters(scope, memories, meanings, min_cluster, without={copy.pk for copy, _ in copies})
    return Plan(UpkeepRun.Operation.CURATE, stale, copies, clusters, list(meanings.degraded), read.of)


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
