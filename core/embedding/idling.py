"""A worker needs its model only now and then. In between it gives the memory back, and loading again takes a second."""

import ctypes
import gc
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from core.embedding.loading import unload_idle

IDLE_SECONDS = 45
CHECK_SECONDS = 5


def watch(**signal: Any) -> None:
    threading.Thread(target=_watch, name="unload-idle-models", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(CHECK_SECONDS)
        if unload_idle(IDLE_SECONDS):
            gc.collect()
            _trim_heap()


def _trim_heap() -> None:
    """glibc keeps freed memory for later unless it is told otherwise. Other C libraries have no such call."""
    if sys.platform == "linux":
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
