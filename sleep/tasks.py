import time
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django_q.tasks import async_task

from accounts import jobs
from accounts.access import Actor
from accounts.jobs import SLICE_SECONDS, slice_of
from accounts.models import Job, Level, Scope
from accounts.turns import Turns
from core.database import try_lock
from core.schedules import Every
from memories.consolidation import StepResult
from sleep import cycle, due, stages
from sleep.models import SleepRun

IDLE_SLEEP = Every(1, "sleep.tasks.sleep_when_idle", "Sleep: idle scopes with new memories")
NIGHTLY_SLEEP = Every(24 * 60, "sleep.tasks.sleep_nightly", "Sleep: nightly", first_at_hour=3)
SCHEDULES = [IDLE_SLEEP, NIGHTLY_SLEEP]

SLEEP_JOB = "sleep"
REPORTS_KEPT = timedelta(days=30)
BUSY_WAIT_SECONDS = 0.5
PROGRESS_EVERY = timedelta(seconds=1)

_turns = Turns()
_reached: dict[int, int] = {}


def sleep_when_idle(after: int = 0) -> None:
    # One chain of these at a time, or a long backlog would gain another every minute and fill both workers.
    with try_lock("sleep when idle") as ours:
        last = _sweep(due.idle(timezone.now()), SleepRun.Trigger.IDLE, after) if ours else None
    if last is not None:
        async_task("sleep.tasks.sleep_when_idle", last)


def sleep_nightly(began: datetime | None = None, after: int = 0) -> None:
    if began is None:
        began = timezone.now()
        SleepRun.objects.filter(finished_at__lt=began - REPORTS_KEPT).delete()
        # What has faded in quiet scopes is found by one index, not by visiting each.
        async_task("memories.tasks.refresh_decay")
    if (last := _sweep(due.nightly(began), SleepRun.Trigger.NIGHTLY, after)) is not None:
        async_task("sleep.tasks.sleep_nightly", began, last)


def _sweep(scopes: QuerySet[Scope], trigger: str, after: int) -> int | None:
    """Teams take turns, and so do the scopes of each. Returns the last scope reached if time ran out.

    A team goes on after the scope that it last reached in this process, or else after `after`.
    """
    deadline = time.monotonic() + SLICE_SECONDS
    waiting, last = defaultdict[int, list[int]](list), after
    due_now = scopes.values_list("team", "pk")
    for team_id, pk in sorted(due_now, key=lambda row: (row[1] <= _reached.get(row[0], after), row[1]), reverse=True):
        waiting[team_id].append(pk)

    def sleep_next(team_id: int) -> bool:
        nonlocal last
        last = _reached[team_id] = waiting[team_id].pop()
        if scope := Scope.objects.filter(pk=last).select_related("team").first():
            cycle.sleep(scope, trigger, deadline)
        return bool(waiting[team_id])

    _turns.take(waiting, sleep_next, deadline)
    return last if waiting and time.monotonic() > deadline else None


def start_sleep(actor: Actor, scope: str | None = None, *, dry_run: bool = False) -> Job:
    """Over one scope, or all that the actor may write."""
    actor.require_writer()
    name = actor.scope_to_write(scope).name if scope is not None else None
    return jobs.start(actor, SLEEP_JOB, {"scope": name, "dry_run": dry_run, "after": 0})


@slice_of(SLEEP_JOB)
def sleep_on_demand(job: Job, actor: Actor) -> bool:
    plan, deadline = job.plan, time.monotonic() + SLICE_SECONDS
    scopes = scopes_to_sleep(actor, plan["scope"])
    if not plan["scope"]:
        scopes = scopes.filter(due.on_demand(timezone.now()))
    before: dict[str, Any] = job.result or {"scopes": 0, "notes": []}
    total = StepResult(Counter({name: before.get(name, 0) for name in stages.COUNTS}), before["notes"])
    slept_scopes, measured_at = before["scopes"], timezone.now()

    def save() -> None:
        """The counts go with the place in the plan, so that a worker's death loses and doubles neither."""
        shown = stages.shown(total.counts)
        job.result = {"dry_run": plan["dry_run"], "scopes": slept_scopes, **shown, "notes": total.notes}
        job.save(update_fields=["plan", "result", "progress", "updated_at"])

    def count(done: StepResult) -> None:
        total.add(done)
        if done.notes or any(stages.shown(done.counts).values()):
            save()

    for scope in scopes.filter(pk__gt=plan["after"]).select_related("team"):
        if plan["dry_run"]:
            slept = cycle.CycleResult(cycle.preview(scope), finished=True)
            total.add(slept.outcome)
        else:
            slept = cycle.sleep(scope, SleepRun.Trigger.DEMAND, deadline, count)
        if slept.busy:
            time.sleep(BUSY_WAIT_SECONDS)
        if slept.finished:
            plan["after"], slept_scopes = scope.pk, slept_scopes + 1
        if not slept.finished or time.monotonic() > deadline:
            break
        if timezone.now() - measured_at > PROGRESS_EVERY:
            measured_at = timezone.now()
            _measure(job, scopes, slept_scopes)
            save()
    save()
    return not _measure(job, scopes, slept_scopes)


def _measure(job: Job, scopes: QuerySet[Scope], slept_scopes: int) -> int:
    """Sets the job's progress, and returns how many scopes are left."""
    left = scopes.filter(pk__gt=job.plan["after"]).count()
    job.progress = slept_scopes / max(slept_scopes + left, 1)
    return left


def scopes_to_sleep(actor: Actor, name: str | None) -> QuerySet[Scope]:
    scopes = actor.scopes(Level.WRITE).exclude(last_write_at=None).order_by("pk")
    return scopes.filter(name=name) if name else scopes
