"""Sleep, tidying and health. Whatever would remove memories is a dry run until told otherwise."""

from collections.abc import Mapping
from typing import Any, Unpack

from brain_client.arguments import Id, Paged, ScopedWrite, Scopes, Write
from brain_client.decorators import listing, operation
from brain_client.operations.general import accepted
from brain_client.pagination import Listing
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, segment, with_scopes
from brain_client.results import (
    Health,
    Histogram,
    Job,
    Queued,
    Retention,
    RetentionChange,
    UpkeepReport,
    UpkeepRun,
    UpkeepUndone,
)


class UpkeepOptions(ScopedWrite, total=False):
    """A large scope is tidied a part at a time, from 1 to the report's `parts`."""

    part: int | None


class PruneOptions(UpkeepOptions, total=False):
    """Important and recently used memories, and the last source of a current fact, are spared unless these say so."""

    max_importance: int | None
    include_used: bool | None
    include_fact_sources: bool | None


class Upkeep(Resource[Runner]):
    @operation
    def consolidate(
        self, *, min_cluster: int | None = None, dry_run: bool = True, **write: Unpack[UpkeepOptions]
    ) -> Plan[UpkeepReport]:
        """Merge each cluster of related memories into a summary. For a sleep cycle, see `sleep`."""
        return self._maintain("merge", {"min_cluster": min_cluster, "dry_run": dry_run, **write})

    @operation
    def prune_by_age(
        self,
        older_than_days: float | None = None,
        max_priority: int | None = None,
        *,
        dry_run: bool = True,
        **write: Unpack[PruneOptions],
    ) -> Plan[UpkeepReport]:
        """Forget old memories of low priority. The report says what was `spared`, and which `facts` change."""
        limits = {"older_than_days": older_than_days, "max_priority": max_priority}
        return self._maintain("prune", {**limits, "dry_run": dry_run, **write})

    @operation
    def curate(
        self,
        *,
        min_cluster: int | None = None,
        older_than_days: float | None = None,
        max_priority: int | None = None,
        dry_run: bool = True,
        **write: Unpack[PruneOptions],
    ) -> Plan[UpkeepReport]:
        """Deal with copies, stale memories and clusters in one run."""
        limits = {"min_cluster": min_cluster, "older_than_days": older_than_days, "max_priority": max_priority}
        return self._maintain("curate", {**limits, "dry_run": dry_run, **write})

    @listing
    def upkeep_runs(self, **options: Unpack[Paged]) -> Listing[UpkeepRun]:
        """The upkeep that was applied."""
        return self._list("/maintenance/runs", UpkeepRun, self._read_scoped(options))

    @operation
    def undo(self, run: Id, **write: Unpack[Write]) -> Plan[UpkeepUndone]:
        """Take back the `run` of an upkeep report."""
        return self._post(f"/maintenance/runs/{segment(run)}/undo", UpkeepUndone, write)

    @operation
    def retention(self, scope: str) -> Plan[Retention]:
        """After how many days a scope's memories are erased. `./*` names the period that sub-scopes inherit."""
        return self._get("/scopes/retention", Retention, {"scope": scope})

    @operation
    def set_retention(
        self, scope: str, days: int | None, *, dry_run: bool = True, **write: Unpack[Write]
    ) -> Plan[RetentionChange]:
        """None lifts the period. With `dry_run=False`, memories that are older are erased within the hour."""
        body = {"scope": scope, "days": days, "dry_run": dry_run, **write}
        return self._post("/scopes/retention", RetentionChange, body, keep_none=True)

    @operation
    def sleep(self, *, dry_run: bool = False, **write: Unpack[ScopedWrite]) -> Plan[Job]:
        """Start a sleep cycle. `wait` for the job to get its counts."""
        return self._post("/sleep", accepted, self._scoped({"dry_run": dry_run, **write}))

    @operation
    def read_again(self, **write: Unpack[ScopedWrite]) -> Plan[Queued]:
        """Have sleep read a scope's memories again. It takes the manage right."""
        return self._post("/sleep/read-again", Queued, self._scoped(write))

    @operation
    def memory_histogram(self, **scopes: Unpack[Scopes]) -> Plan[Histogram]:
        """How many memories there are by type, priority, age and state."""
        return self._get("/memories/histogram", Histogram, self._read_scoped(scopes))

    @operation
    def health(self, *, agent: str | None = None, **scopes: Unpack[Scopes]) -> Plan[Health]:
        """Seven scores with advice, and an overall one. Naming an agent sets the default scope aside."""
        return self._get(
            "/health", Health, with_scopes({"agent": agent, **scopes}) if agent else self._read_scoped(scopes)
        )

    def _maintain(self, kind: str, options: Mapping[str, Any]) -> Plan[UpkeepReport]:
        return self._post(f"/maintenance/{kind}", UpkeepReport, self._scoped(options))
