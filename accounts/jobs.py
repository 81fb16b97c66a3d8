"""Long work in short slices that survive a crash.

An app registers a function for each kind of job. It does one slice, moves `job.plan`, `job.progress` and `job.result`
on, and returns whether the job is finished. A slice may run twice, so it must do no harm when it does.
"""

import logging
import uuid
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from django_q.tasks import async_task

from accounts.access import Actor
from accounts.keys import actor_for
from accounts.models import Job
from core.database import try_lock
from core.errors import NotFound, Problem

logger = logging.getLogger(__name__)

Slice = Callable[[Job, Actor], bool]

# Counted in the job's row before each try, because django-q2 does not count a worker's death.
MOST_ATTEMPTS = 5
# After this long a slice or a task makes way, so that others get a turn.
SLICE_SECONDS = 10
OPEN_STATES = (Job.State.QUEUED, Job.State.RUNNING)

_slices: dict[str, Slice] = {}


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
    try:
        return visible_jobs(actor).get(pk=uuid.UUID(str(job_id)))
    except (ValueError, Job.DoesNotExist):
        raise NotFound("There is no such job.") from None


def run_slice(job_id: uuid.UUID) -> None:
    with try_lock("job", str(job_id)) as ours:
        job = Job.objects.filter(pk=job_id, state__in=OPEN_STATES).first() if ours else None
        if job is None:
            return
        goes_on = _advance(job)
    if goes_on:
        _enqueue(job.pk)


def resume_stalled(quiet_for: timedelta = timedelta(0)) -> None:
    """Queue again the jobs whose worker died or failed. One that is being worked on is locked, and shrugs this off."""
    stalled = Job.objects.filter(state__in=OPEN_STATES, updated_at__lte=timezone.now() - quiet_for)
    for job_id in stalled.values_list("pk", flat=True):
        Job.objects.filter(pk=job_id).update(updated_at=timezone.now())
        _enqueue(job_id)


def _advance(job: Job) -> bool:
    if job.attempts >= MOST_ATTEMPTS:
        return _fail(job, f"Gave up after {MOST_ATTEMPTS} tries at one step. The server's log has the details.")
    job.state, job.attempts = Job.State.RUNNING, job.attempts + 1
    job.save(update_fields=["state", "attempts", "updated_at"])
    autodiscover_modules("tasks")
    try:
        finished = _slices[job.kind](job, actor_for(job.principal, job.key))
    except Problem as problem:
        return _fail(job, problem.message)
    except Exception:
        logger.exception("Job %s failed a slice, and will be tried again", job.pk)
        return False
    job.attempts = 0
    if finished:
        job.state, job.progress, job.plan = Job.State.DONE, 1, {}
    job.save()
    return not finished


def _fail(job: Job, why: str) -> bool:
    job.state, job.error = Job.State.FAILED, why
    job.save(update_fields=["state", "error", "updated_at"])
    return False


def _enqueue(job_id: uuid.UUID) -> None:
    # The queue is a table in the same database, so this commits or rolls back with the caller.
    async_task("accounts.jobs.run_slice", job_id)
