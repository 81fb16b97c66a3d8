"""Tuning of the web process's allocator, garbage collector and thread switching."""

import gc
import sys
import threading
import time

from core import allocator

# By default a thread that computes keeps the interpreter for 5 ms, which a read then pays after each of its statements.
SWITCH_SECONDS = 0.0005
# glibc would give each thread a heap of its own, and each heap would stay as large as its largest request.
HEAPS = 2
# Larger blocks go back to the system when they are freed. A recall's arrays are smaller, and are reused.
MAPPED_BYTES = 4 * 2**20
TRIM_SECONDS = 5
# A recall holds thousands of rows for a moment. At Python's 700 they would be collected, and promoted, while in use.
YOUNG_OBJECTS = 10_000


def tune() -> None:
    """Call it before the first thread starts."""
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.set_threshold(YOUNG_OBJECTS)
    allocator.limit_heaps(HEAPS)
    allocator.map_blocks_from(MAPPED_BYTES)
    allocator.keep_spare(2 * MAPPED_BYTES)
    threading.Thread(target=_keep_trimming, name="trim", daemon=True).start()


def freeze() -> None:
    """Call it once all is imported. What exists by now stays for good, so no later collection need walk it."""
    gc.collect()
    gc.freeze()


def _keep_trimming() -> None:
    while True:
        time.sleep(TRIM_SECONDS)
        allocator.trim()
