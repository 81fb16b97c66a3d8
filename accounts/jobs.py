"""Background jobs: long work in short slices that survive a crash.

An app registers a function for each kind of job. It does one slice, moves `job.plan`, `job.progress` and `job.result`
on, and returns whether the job is finished. A slice may run twice, so it must do no harm when it does. To
fail and still leave a result, it sets `job.error` and finishes.

Teams take turns. The queue holds a task for each waiting job, but which job a task runs is decided when it starts.
"""

import logging
import uuid
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from django_q.tasks import async_task

from accounts.access import Actor
from accounts.keys import actor_for
from accounts.models import Job
from core.database import try_lock
from core.errors import NotFound, Problem
from core.ids import find_by_id
from core.logs import context
from core.outages import as_outage, outlast

logger = logging.getLogger(__name__)

Slice = Callable[[Job, Actor], bool]

# Counted in the job's row before each try, because django-q2 does not count a worker's death.
MOST_ATTEMPTS = 5
# After this long a slice or a task makes way, so that others get a turn.
SLICE_SECONDS = 10
# How long a slice that an outage cut short waits for its end, within the worker's time-out for a task.
OUTAGE_WAIT_SECONDS = 240
OPEN_STATES = (Job.State.QUEUED, Job.State.RUNNING)
# The one key of a plan that may hold content, such as the name that is to be erased. It goes however the job ends.
PRIVATE = "private"
# The key of the jobs' tasks in the queue, by which the broker tells them from the rest.
QUEUE_KEY = "jobs"

_slices: dict[str, Slice] = {}
_listeners: list[Callable[[Job], None]] = []


def on_end(listener: Callable[[Job], None]) -> None:
    """Call this from an app's `ready`. The listener runs in the transaction that marks a job as done or failed."""
    if listener not in _listeners:
        _listeners.append(listener)


def slice_of(kind: str) -> Callable[[Slice], Slice]:
    """Register the function that works on jobs of this kind. Use it in an app's tasks.py."""

    def register(function: Slice) -> Slice:
        _slices[kind] = function
        return function

    return register


@transaction.atomic
def start(actor: Actor, kind: str, plan: dict[str, Any], result: Any = None) -> Job:
    job = Job.objects.create(
        team=actor.team, principal=actor.principal, key=actor.key, kind=kind, plan=plan, result=result
    )
    _enqueue(job.pk)
    return job


def visible_jobs(actor: Actor) -> QuerySet[Job]:
    jobs = Job.objects.filter(team=actor.team)
    if actor.pins:
        # Another key of the same owner may reach scopes that this one must not hear of.
        jobs = jobs.filter(key=actor.key)
    return jobs if actor.is_admin else jobs.filter(principal=actor.principal)


def find_job(actor: Actor, job_id: str | uuid.UUID) -> Job:
    return find_by_id(visible_jobs(actor), job_id, NotFound("There is no such job."), column="pk")


def cancel(jobs: QuerySet[Job], why: str) -> None:
    """Those that are open fail. A slice that is under way runs to its end."""
    for job in jobs.filter(state__in=OPEN_STATES):
        _fail(job, why)


def take_turn() -> None:
    """Run a slice for the team whose last turn is longest ago: of its jobs, the one that has waited longest."""
    turns = Job.objects.filter(team=OuterRef("team"), last_turn_at__isnull=False).order_by("-last_turn_at")
    waiting = _waiting().order_by(Subquery(turns.values("last_turn_at")[:1]).asc(nulls_first=True), "waiting_since")
    for job_id in waiting.values_list("pk", flat=True):
        if run_slice(job_id):
            return


def keeps_others_waiting(job: Job) -> bool:
    """Whether another team's job waits for a turn. For work that is dear to break off."""
    return _waiting().exclude(team=job.team_id).exists()


def run_slice(job_id: uuid.UUID) -> bool:
    """Whether the turn is spent, which it is not on a job that another worker holds or has ended."""
    job = None
    try:
        with try_lock("job", str(job_id)) as ours:
            job = _begin(job_id) if ours else None
            goes_on = job is not None and _advance(job)
        if goes_on:
            _enqueue(job_id)
        return job is not None
    except Exception as error:
        if not (outage := as_outage(error)):
            raise
        logger.warning("Job %s is paused, and will go on by itself: %s", job_id, outage.message)
        if job:
            # The try was not the job's fault, so it does not count. `resume_stalled` queues the next.
            counted = Job.objects.filter(pk=job_id, attempts__gt=0)
            outlast(lambda: counted.update(attempts=F("attempts") - 1), OUTAGE_WAIT_SECONDS)
        return True


def resume_stalled(quiet_for: timedelta = timedelta(0)) -> None:
    """Queue again the open jobs that no worker holds: theirs died, failed, or lost the database."""
    stalled = Job.objects.filter(state__in=OPEN_STATES, updated_at__lte=timezone.now() - quiet_for)
    for job_id in stalled.values_list("pk", flat=True):
        with try_lock("job", str(job_id)) as is_free:
            is_ours = is_free and stalled.filter(pk=job_id).update(updated_at=timezone.now())
        if is_ours:
            _enqueue(job_id)


def _waiting() -> QuerySet[Job]:
    return Job.objects.filter(state__in=OPEN_STATES, waiting_since__isnull=False)


def _begin(job_id: uuid.UUID) -> Job | None:
    """The job with this try counted, if it is to have one."""
    if (job := Job.objects.filter(pk=job_id, state__in=OPEN_STATES).first()) is None:
        return None
    if job.attempts >= MOST_ATTEMPTS:
        _fail(job, f"Gave up after {MOST_ATTEMPTS} tries at one step. The server's log has the details.")
        return None
    job.state, job.attempts = Job.State.RUNNING, job.attempts + 1
    job.waiting_since, job.last_turn_at = None, timezone.now()
    job.save(update_fields=["state", "attempts", "waiting_since", "last_turn_at", "updated_at"])
    return job


def _advance(job: Job) -> bool:
    """Whether the job goes on at once."""
    context.note(job=str(job.pk), kind=job.kind)
    autodiscover_modules("tasks")
    try:
        finished = _slices[job.kind](job, actor_for(job.principal, job.key))
    except Exception as error:
        if as_outage(error):
            raise
        if isinstance(error, Problem):
            _fail(job, error.message)
        else:
            logger.exception("Job %s failed a slice, and will be tried again", job.pk)
        return False
    job.attempts = 0
    if finished:
        job.state, job.progress, job.plan = Job.State.FAILED if job.error else Job.State.DONE, 1, {}
        _end(job)
    else:
        job.save()
    return not finished


def _fail(job: Job, why: str) -> None:
    job.state, job.error = Job.State.FAILED, why
    private = ["plan"] if job.plan.pop(PRIVATE, None) else []
    _end(job, ["state", "error", "updated_at", *private])


@transaction.atomic
def _end(job: Job, changed: list[str] | None = None) -> None:
    job.save(update_fields=changed)
    for listener in _listeners:
        listener(job)


def _enqueue(job_id: uuid.UUID) -> None:
    Job.objects.filter(pk=job_id, waiting_since=None).update(waiting_since=timezone.now())
    # The queue is a table in the same database, so this commits or rolls back with the caller.
    async_task("accounts.jobs.take_turn", cluster=QUEUE_KEY)
