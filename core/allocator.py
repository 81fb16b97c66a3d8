"""glibc's malloc, which keeps freed memory unless it is told otherwise. With other C libraries these do nothing."""

import ctypes
import sys
from contextlib import suppress

# From <malloc.h>.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
M_ARENA_MAX = -8

_LIBRARY = ctypes.CDLL(None) if sys.platform == "linux" else None


def trim() -> None:
    """Give free pages back to the system."""
    _call("malloc_trim", 0)


def map_blocks_from(size_bytes: int) -> None:
    """Left alone, glibc raises this threshold whenever it frees a larger block, and serves the next from the heap."""
    _call("mallopt", M_MMAP_THRESHOLD, size_bytes)


def keep_spare(size_bytes: int) -> None:
    _call("mallopt", M_TRIM_THRESHOLD, size_bytes)


def limit_heaps(count: int) -> None:
    _call("mallopt", M_ARENA_MAX, count)


def _call(name: str, *arguments: int) -> None:
    with suppress(AttributeError):
        getattr(_LIBRARY, name)(*arguments)
