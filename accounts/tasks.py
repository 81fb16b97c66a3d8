import time
from datetime import timedelta

from django.utils import timezone
from django_q.tasks import async_task

from accounts import cleanup, jobs, storage
from accounts.models import Team
from core.cleanup import drop
from core.schedules import Every

SCHEDULES = [
    Every(1, "accounts.tasks.resume_stalled_jobs", "Resume stalled jobs"),
    Every(60, "accounts.tasks.drop_expired", "Drop old jobs, logs, sessions and receipts"),
    Every(24 * 60, "accounts.tasks.recount_storage", "Recount the storage of teams with a cap"),
]


def resume_stalled_jobs() -> None:
    jobs.resume_stalled(quiet_for=timedelta(minutes=1))


def recount_storage() -> None:
    for team in Team.objects.exclude(storage_cap_mb=None):
        storage.recount(team)


def drop_expired() -> None:
    deadline = time.monotonic() + jobs.SLICE_SECONDS
    # Every table gets its turn, however far behind another is.
    finished = [drop(rows, deadline) for rows in cleanup.expired(timezone.now())]
    if not all([*finished, cleanup.drop_old_audit_events(deadline)]):
        async_task("accounts.tasks.drop_expired")
