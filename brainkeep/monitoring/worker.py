"""Task logging: one line for every task, with the id of the request that queued it."""

import logging
import sys
import time
from contextlib import ExitStack
from typing import Any

from core.logs import context
from core.logs.formatters import as_text, describe_exception

logger = logging.getLogger(__name__)


class TaskLogger:
    """Receives django-q's signals. A worker process runs one task at a time."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._started = 0.0
        self._error: BaseException | None = None

    def queued(self, task: dict[str, Any], **signal: Any) -> None:
        if known := context.request_id():
            task["request_id"] = known

    def begins(self, task: dict[str, Any], **signal: Any) -> None:
        from django_q import worker

        # The signals tell of a failure only as text. The reporter is called while the exception is still at hand.
        worker.error_reporter = self
        self._started, self._error = time.perf_counter(), None
        self._open.enter_context(context.about({}))
        context.note(request_id=task.get("request_id"), task=worker.get_func_repr(task["func"]))

    def report(self) -> None:
        self._error = sys.exception()

    def ends(self, task: dict[str, Any], **signal: Any) -> None:
        error, self._error = self._error, None
        with self._open:
            fields = context.current()
            fields["duration_ms"] = round((time.perf_counter() - self._started) * 1000, 1)
            if error:
                logger.error("task failed", exc_info=error)
                # django-q stores this, where erasing a memory would not reach it.
                task["result"] = as_text(describe_exception(error))
            else:
                # The schedules alone would add several lines a minute.
                logger.log(logging.INFO if fields.keys() & {"request_id", "job"} else logging.DEBUG, "task")
