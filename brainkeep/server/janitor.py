"""Ends the children of a supervisor that was killed, where no data folder keeps a record for the next start.

This file is also the janitor's program. It imports the standard library alone, which keeps that process small.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Self


class Janitor:
    """A process that is told of the children through a pipe, which the kernel closes however we end."""

    def __enter__(self) -> Self:
        self._told = ""
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__], stdin=subprocess.PIPE, bufsize=0, start_new_session=True
        )
        return self

    def __exit__(self, *exception: object) -> None:
        """The supervisor has ended its children itself."""
        self._process.kill()
        self._process.communicate()

    def save(self, pids: Iterable[int]) -> None:
        line = " ".join(map(str, sorted(pids))) + "\n"
        if line != self._told and self._process.stdin:
            self._process.stdin.write(line.encode())
            self._told = line


def _clear_up_at_the_end() -> None:
    pids: list[str] = []
    for line in sys.stdin:
        pids = line.split()
    for pid in pids:
        # Each child leads a group, which also holds what it has forked since. The other ids name no group.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(int(pid), signal.SIGKILL)


if __name__ == "__main__":
    _clear_up_at_the_end()
