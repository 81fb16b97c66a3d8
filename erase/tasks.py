import logging
import time

from django.db import InterfaceError, OperationalError
from django_q.tasks import async_task

from accounts.access import Actor
from accounts.jobs import SLICE_SECONDS, Slice, slice_of
from accounts.models import Job
from core.database import try_lock
from core.schedules import Every
from erase import member, retention, scope, subject
from erase.secrets.rescan import rescan_slice
from memories.reindex import reindex_slice

logger = logging.getLogger(__name__)

ERASE_JOBS = [scope.ERASE_JOB, subject.SUBJECT_JOB]
SCHEDULES = [
    Every(60, "erase.tasks.apply_retention", "Erase memories past their retention period"),
    Every(60, "erase.tasks.erase_deleted_members", "Erase the scopes of deleted members"),
    Every(1, "erase.tasks.rescan", "Scan stored memories for secrets, and re-index them"),
]


@slice_of(scope.ERASE_JOB)
def erase_scope(job: Job, actor: Actor) -> bool:
    return _in_steps(scope.step, job, actor)


@slice_of(subject.SUBJECT_JOB)
def erase_subject(job: Job, actor: Actor) -> bool:
    return _in_steps(subject.step, job, actor)


def _in_steps(step: Slice, job: Job, actor: Actor) -> bool:
    deadline = time.monotonic() + SLICE_SECONDS
    while not step(job, actor):
        if time.monotonic() > deadline:
            return False
    return True


def apply_retention(first: int = 0) -> None:
    with try_lock("retention") as ours:
        unfinished = _sweep(first) if ours else None
    if unfinished is not None:
        async_task("erase.tasks.apply_retention", unfinished)


def _sweep(first: int) -> int | None:
    """Returns the scope to go on with if time ran out."""
    deadline = time.monotonic() + SLICE_SECONDS
    for due in retention.overdue_scopes().filter(pk__gte=first).select_related("team").order_by("pk"):
        try:
            while retention.erase_overdue(due):
                if time.monotonic() > deadline:
                    return due.pk
        except (OperationalError, InterfaceError):
            raise
        except Exception:  # The other scopes must still get their turn.
            logger.exception("Applying the retention period failed in scope %s", due.pk)
    return None


def erase_deleted_members() -> None:
    """Not a job, which would end with the rights of whoever asked. The schedule takes up what a crash has left."""
    deadline = time.monotonic() + SLICE_SECONDS
    with try_lock("deleted members") as ours:
        while (more := ours and member.erase_step()) and time.monotonic() < deadline:
            pass
    if more:
        async_task("erase.tasks.erase_deleted_members")


def rescan() -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    with try_lock("secrets") as ours:
        while (more := ours and (rescan_slice() or reindex_slice())) and time.monotonic() < deadline:
            pass
    if more:
        async_task("erase.tasks.rescan")
