import time
from datetime import timedelta

from django.utils import timezone
from django_q.tasks import async_task

from accounts import cleanup, jobs
from core.cleanup import drop
from core.schedules import Every

SCHEDULES = [
    Every(1, "accounts.tasks.resume_stalled_jobs", "Resume stalled jobs"),
    Every(60, "accounts.tasks.drop_expired", "Drop old jobs, logs, sessions and receipts"),
]


def resume_stalled_jobs() -> None:
    jobs.resume_stalled(quiet_for=timedelta(minutes=1))


def drop_expired() -> None:
    deadline = time.monotonic() + jobs.SLICE_SECONDS
    # Every table gets its turn, however far behind another is.
    finished = [drop(rows, deadline) for rows in cleanup.expired(timezone.now())]
    if not all([*finished, cleanup.drop_old_audit_events(deadline)]):
        async_task("accounts.tasks.drop_expired")
