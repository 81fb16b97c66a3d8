import logging
import time
from datetime import timedelta

from django.utils import timezone
from django_q.tasks import async_task

from accounts.jobs import SLICE_SECONDS
from core.database import try_lock
from core.errors import NotFound
from core.schedules import Every
from procedures.evolution import due, policies
from procedures.models import Procedure

SCHEDULES = [
    Every(1, "procedures.tasks.evolve_due", "Procedures: evolve or roll back what is due"),
    Every(1, "procedures.search_index.catch_up", "Procedures: embed those that lack a vector"),
]

RETRY_AFTER = timedelta(minutes=15)

logger = logging.getLogger(__name__)


def evolve_due() -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    # One chain of these at a time, or a slow LLM would gain another every minute and fill both workers.
    with try_lock("evolve what is due") as ours:
        for pk in due.marked(timezone.now()).values_list("pk", flat=True) if ours else ():
            check_procedure(pk)
            if time.monotonic() > deadline:
                break
        else:
            return
    async_task("procedures.tasks.evolve_due")


def check_procedure(pk: int) -> None:
    with try_lock("check procedure", str(pk)) as ours:
        procedure = due.marked(timezone.now()).filter(pk=pk).first() if ours else None
        if procedure is None:
            return
        # A run that comes in meanwhile sets a later mark, which must stay.
        still_marked = Procedure.objects.filter(pk=pk, check_at=procedure.check_at)
        try:
            policies.check(procedure)
        except NotFound:
            # Moved or erased meanwhile. If it was moved, the next round finds it.
            return
        except Exception:
            # One procedure must not hold up the others.
            logger.exception("Checking procedure %s failed, and will be tried again", procedure.uid)
            still_marked.update(check_at=timezone.now() + RETRY_AFTER)
        else:
            still_marked.update(check_at=None)
