import time
from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django_q.tasks import async_task

from accounts import jobs
from accounts.access import Actor
from accounts.jobs import SLICE_SECONDS, slice_of
from accounts.models import Job, Level, Scope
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
    """Sleep in turn, from the scope after `after` round to it. Returns the last one reached if time ran out."""
    deadline = time.monotonic() + SLICE_SECONDS
    for part in (scopes.filter(pk__gt=after), scopes.filter(pk__lte=after)):
        for scope in part.select_related("team").order_by("pk"):
            cycle.sleep(scope, trigger, deadline)
            if time.monotonic() > deadline:
                return scope.pk
    return None


def start_sleep(actor: Actor, scope: str | None = None, *, dry_run: bool = False) -> Job:
    """Over one scope, or all that the actor may write."""
    actor.require_writer()
    name = actor.scope_to_write(scope).name if scope is not None else None
    return jobs.start(actor, SLEEP_JOB, {"scope": name, "dry_run": dry_run, "after": 0})


@slice_of(SLEEP_JOB)
def sleep_on_demand(job: Job, actor: Actor) -> bool:
    plan, deadline = job.plan, time.monotonic() + SLICE_SECONDS
    scopes = scopes_to_sleep(actor, plan["scope"])
    before: dict[str, Any] = job.result or {"scopes": 0, "notes": []}
    total = StepResult(Counter({name: before.get(name, 0) for name in stages.COUNTS}), before["notes"])
    slept_scopes = before["scopes"]
    for scope in scopes.filter(pk__gt=plan["after"]).select_related("team"):
        if plan["dry_run"]:
            slept = cycle.CycleResult(cycle.preview(scope), finished=True)
        else:
            slept = cycle.sleep(scope, SleepRun.Trigger.DEMAND, deadline)
        total.add(slept.outcome)
        if slept.busy:
            time.sleep(BUSY_WAIT_SECONDS)
        if slept.finished:
            plan["after"], slept_scopes = scope.pk, slept_scopes + 1
        if not slept.finished or time.monotonic() > deadline:
            break
        if timezone.now() - job.updated_at > PROGRESS_EVERY:
            _measure(job, scopes, slept_scopes)
            job.save(update_fields=["progress", "updated_at"])
    job.result = {
        "dry_run": plan["dry_run"],
        "scopes": slept_scopes,
        **stages.shown(total.counts),
        "notes": total.notes,
    }
    return not _measure(job, scopes, slept_scopes)


def _measure(job: Job, scopes: QuerySet[Scope], slept_scopes: int) -> int:
    """Sets the job's progress, and returns how many scopes are left."""
    left = scopes.filter(pk__gt=job.plan["after"]).count()
    job.progress = slept_scopes / max(slept_scopes + left, 1)
    return left


def scopes_to_sleep(actor: Actor, name: str | None) -> QuerySet[Scope]:
    scopes = actor.scopes(Level.WRITE).exclude(last_write_at=None).order_by("pk")
    return scopes.filter(name=name) if name else scopes
