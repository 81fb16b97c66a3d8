"""Logging configuration: one handler on standard error, which warnings and uncaught exceptions go through too."""

import logging
import logging.config
import multiprocessing
import multiprocessing.util
import sys
import threading
from typing import Any

from core.logs.formatters import OUR_PACKAGES, JsonFormatter, TextFormatter

logger = logging.getLogger(__name__)


def configure(options: dict[str, Any]) -> None:
    """Django calls this with the LOGGING setting, after uvicorn has set up its own loggers."""
    is_text = options["format"] == "text" or (options["format"] == "auto" and sys.stderr.isatty())
    # On a terminal, a line for each request would push the welcome out of sight.
    level = logging.getLevelNamesMapping()[(options["level"] or ("warning" if is_text else "info")).upper()]
    # Below warnings, libraries log little but what passes through them.
    libraries = {"handlers": [], "propagate": True, "level": max(level, logging.WARNING)}
    logging.config.dictConfig(
        {
            "version": 1,
            "disable_existing_loggers": False,
            "formatters": {
                "line": {
                    "()": TextFormatter if is_text else JsonFormatter,
                    "secrets": options["secrets"],
                    "mask": f"ext://{options['mask']}",
                }
            },
            "filters": {"once": {"()": lambda: _is_not_duplicate}},
            "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line", "filters": ["once"]}},
            "root": {"handlers": ["stderr"], "level": libraries["level"]},
            "loggers": {
                **{name: {"level": level} for name in OUR_PACKAGES},
                **{name: dict(libraries) for name in ("django", "uvicorn", "uvicorn.error")},
                # It warns of every failed try to connect. core.postgres tells of an outage once.
                "psycopg.pool": {"level": logging.ERROR},
                "uvicorn.access": {"handlers": [], "propagate": False},
            },
        }
    )
    # Where a line cannot be written, `logging` would print its raw arguments.
    logging.raiseExceptions = False
    logging.captureWarnings(True)
    threading.excepthook = _log_uncaught
    sys.unraisablehook = _log_uncaught
    multiprocessing.util.register_after_fork(logger, _guard_process)


def _is_not_duplicate(record: logging.LogRecord) -> bool:
    """Leaves out what the request's or the task's own line tells."""
    if record.name == "django.request":
        return record.levelno >= logging.ERROR and bool(record.exc_info)
    return not (record.name == "django-q" and record.funcName == "monitor")


def _log_uncaught(caught: Any) -> None:
    if not isinstance(caught.exc_value, SystemExit):
        logger.error("Nothing caught this exception", exc_info=caught.exc_value)


def _guard_process(_: object) -> None:
    """multiprocessing has no hook for what ends a child, and prints it."""
    process = multiprocessing.current_process()
    run = process.run

    def guarded() -> None:
        try:
            run()
        except Exception:
            logger.exception("A process ended with an exception")
            sys.exit(1)

    process.run = guarded  # type: ignore[method-assign]
