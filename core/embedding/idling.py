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
# From <malloc.h>, and the value that glibc starts with.
M_MMAP_THRESHOLD = -3
MAPPED_BYTES = 128 * 1024


def watch(**signal: Any) -> None:
    _keep_large_blocks_mapped()
    threading.Thread(target=_watch, name="unload-idle-models", daemon=True).start()


def _keep_large_blocks_mapped() -> None:
    """Once glibc has freed a large block, it serves the next from the heap, which then grows with every reload.

    Setting the threshold, even to its default, stops that.
    """
    _call_glibc("mallopt", M_MMAP_THRESHOLD, MAPPED_BYTES)


def give_back(idle_seconds: float) -> None:
    if unload_idle(idle_seconds):
        gc.collect()
        _call_glibc("malloc_trim", 0)


def _watch() -> None:
    while True:
        time.sleep(CHECK_SECONDS)
        give_back(IDLE_SECONDS)


def _call_glibc(name: str, *arguments: int) -> None:
    """Other C libraries have no such calls."""
    if sys.platform == "linux":
        with suppress(AttributeError):
            getattr(ctypes.CDLL(None), name)(*arguments)
