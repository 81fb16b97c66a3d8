import time

from django_q.tasks import async_task

from accounts.jobs import SLICE_SECONDS
from brainkeep.secrets.rescan import rescan_slice
from core.database import try_lock
from core.schedules import Every

SCHEDULES = [Every(1, "brainkeep.secrets.tasks.rescan", "Scan stored memories for secrets")]


def rescan() -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    with try_lock("secrets") as ours:
        while (more := ours and rescan_slice()) and time.monotonic() < deadline:
            pass
    if more:
        async_task("brainkeep.secrets.tasks.rescan")
