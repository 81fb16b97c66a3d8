"""The task broker: django-q2's own, made to take turns, sit out outages and pick up dropped jobs."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import Error as DatabaseError
from django.utils import timezone
from django_q.brokers.orm import ORM
from django_q.conf import Conf

from accounts import jobs
from core.outages import PAUSE_SECONDS, as_outage

logger = logging.getLogger(__name__)

# Also the pause before a slice that failed is tried again.
STALLED_AFTER = timedelta(seconds=10)
LOOK_EVERY_SECONDS = 2


class Broker(ORM):
    _looked_at = 0.0
    _is_cut_off = False
    _last_key = ""

    def dequeue(self) -> Any:
        try:
            if not (tasks := self._claim()):
                time.sleep(Conf.POLL)
                self._resume_stalled()
        except DatabaseError as error:
            if not (outage := as_outage(error)):
                raise
            if not self._is_cut_off:
                logger.warning("The worker is waiting: %s", outage.message)
            self._is_cut_off = True
            time.sleep(PAUSE_SECONDS)
            return None
        self._is_cut_off = False
        return tasks

    def acknowledge(self, task_id: int) -> None:
        # A task that stays in the queue runs again later, which does no harm.
        with suppress(DatabaseError):
            super().acknowledge(task_id)

    def _claim(self) -> list[tuple[int, str]]:
        """Jobs and other tasks alternate, so that many of one kind keep none of the other waiting. Oldest first."""
        free = self.get_connection().filter(key__in=[self.list_key, jobs.QUEUE_KEY], lock__lt=timezone.now())
        while task := free.exclude(key=self._last_key).first() or free.first():
            # Another machine's worker may be quicker.
            if free.filter(pk=task.pk).update(lock=self.timeout(task)):
                self._last_key = task.key
                return [(task.pk, task.payload)]
        return []

    def _resume_stalled(self) -> None:
        """The queue itself would hand a dead worker's task out again only after its `retry`.

        While it is empty, a job that no worker holds is not just waiting its turn. A schedule sees to a busy queue.
        """
        if time.monotonic() - self._looked_at > LOOK_EVERY_SECONDS:
            self._looked_at = time.monotonic()
            jobs.resume_stalled(STALLED_AFTER)
