"""Upkeep runs: applying a plan, and undoing it. Like a write, applying has two steps: `prepare`, then `commit`."""

import uuid
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import chain

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from core.cleanup import drop
from core.errors import Conflict
from core.ids import find_by_id, missing
from memories import store
from memories.models import LIVE_STATES, Link, Memory, Summary, UpkeepRun
from memories.states import change_state
from memories.upkeep.extracts import summarize
from memories.upkeep.plans import Plan
from memories.upkeep.summaries import merged_ids

FORGOTTEN = Memory.State.FORGOTTEN
KEPT_FOR = timedelta(days=365)


@dataclass(frozen=True)
class PreparedRun:
    scope: Scope
    plan: Plan
    summaries: store.Prepared


@dataclass(frozen=True)
class RunResult:
    # The plan, less what somebody else changed while it was being made.
    plan: Plan
    # One for each of its clusters.
    summaries: list[Memory]
    run: UpkeepRun | None


@dataclass(frozen=True)
class UndoResult:
    restored: int
    summaries_forgotten: int
    # Changed, moved or erased since the run, and left as they are.
    skipped: int


def prepare(actor: Actor, scope: Scope, plan: Plan) -> PreparedRun:
    actor.scope_to_write(scope.name)
    items = [
        {
            **summarize(members),
            "scope": scope.name,
            "type": Counter(member.type for member in members).most_common(1)[0][0],
            "importance": max(member.importance for member in members),
            "source": "merge",
            # Two clusters can read alike, and neither summary is a repeat of the other.
            "external_id": f"merge:{uuid.uuid4()}",
        }
        for members in plan.clusters
    ]
    return PreparedRun(scope, plan, store.prepare(actor, items))


@transaction.atomic
def commit(actor: Actor, ready: PreparedRun) -> RunResult:
    """A plan with nothing in it leaves no run."""
    scope, plan = ready.scope, ready.plan
    if plan.count:
        open_scopes([scope])
        plan = _still_true(scope, plan)
    if not plan.count:
        return RunResult(plan, [], None)
    run = UpkeepRun.objects.create(
        team=actor.team,
        scope=scope,
        author=actor.principal,
        operation=plan.operation,
        count=plan.count,
        forgotten=_forget(plan.to_forget),
    )
    firsts = {members[0].pk for members in plan.clusters}
    drafted = zip(ready.summaries.drafts, ready.plan.clusters, strict=True)
    drafts = [draft for draft, members in drafted if members[0].pk in firsts]
    summaries = [stored.memory for stored in store.commit(actor, replace(ready.summaries, drafts=drafts))]
    _tie(run, list(zip(summaries, plan.clusters, strict=True)))
    counts = {"forgotten": len(run.forgotten), "summaries": len(summaries)}
    audit.record(actor, f"maintenance.{plan.operation}", run=run.uid, scope=scope.name, **counts)
    return RunResult(plan, summaries, run)


def find_run(actor: Actor, id: str) -> UpkeepRun:
    return find_by_id(UpkeepRun.objects.visible_to(actor).select_related("scope", "author"), id, missing(id, "run"))


@transaction.atomic
def undo(actor: Actor, run: UpkeepRun) -> UndoResult:
    actor.require(Level.WRITE, run.scope)
    open_scopes([run.scope])
    if not UpkeepRun.objects.filter(pk=run.pk, undone_at=None).update(undone_at=timezone.now()):
        raise Conflict("This run has been undone already.", code="already_undone")
    made = list(run.summaries.select_related("memory"))
    own = [each.pk for each in made if (each.scope_id, each.written_revision) == (run.scope_id, each.memory.revision)]
    Summary.objects.filter(pk__in=own).update(undone=True)
    withdrawn = len(change_state(own, FORGOTTEN, only_from=LIVE_STATES))
    forgotten = Memory.objects.filter(scope=run.scope, state=FORGOTTEN, pk__in=[pk for pk, *_ in run.forgotten])
    standing = dict(forgotten.values_list("pk", "updated_at"))
    untouched = [(pk, state) for pk, state, at in run.forgotten if standing.get(pk) == datetime.fromisoformat(at)]
    restored = sum(
        len(change_state([pk for pk, former in untouched if former == state], state, only_from=[FORGOTTEN]))
        for state in LIVE_STATES
    )
    undone = UndoResult(restored, withdrawn, run.count - restored - withdrawn)
    audit.record(actor, "maintenance.undo", run=run.uid, scope=run.scope.name, **vars(undone))
    return undone


def expire() -> None:
    """What these runs forgot can still be restored, one memory at a time."""
    drop(UpkeepRun.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).defer("forgotten"))


def _still_true(scope: Scope, plan: Plan) -> Plan:
    named = [memory.pk for memory in chain(plan.old, *plan.copies, *plan.clusters)]
    standing = dict(Memory.objects.live().filter(scope=scope, pk__in=named).values_list("pk", "updated_at"))
    merged = merged_ids(scope.pk)

    def unchanged(*memories: Memory) -> bool:
        return all(standing.get(memory.pk) == memory.updated_at for memory in memories)

    return replace(
        plan,
        old=[memory for memory in plan.old if unchanged(memory)],
        copies=[pair for pair in plan.copies if unchanged(*pair)],
        clusters=[each for each in plan.clusters if unchanged(*each) and merged.isdisjoint(m.pk for m in each)],
    ).checked()


def _forget(memories: list[Memory]) -> list[tuple[int, str, str]]:
    former = {memory.pk: memory.state for memory in memories}
    changed = Memory.objects.filter(pk__in=change_state(list(former), FORGOTTEN, only_from=LIVE_STATES))
    return [(pk, former[pk], at.isoformat()) for pk, at in changed.values_list("pk", "updated_at")]


def _tie(run: UpkeepRun, merged: list[tuple[Memory, list[Memory]]]) -> None:
    Summary.objects.bulk_create(
        Summary(
            memory=summary,
            team_id=run.team_id,
            scope_id=run.scope_id,
            run=run,
            member_ids=[member.pk for member in members],
            revisions=[member.revision for member in members],
        )
        for summary, members in merged
    )
    Link.objects.bulk_create(
        Link(team_id=run.team_id, source=summary, target=member, kind=Link.Kind.MERGED_FROM)
        for summary, members in merged
        for member in members
    )
