"""The data folder's lock and state file: one server at a time, which clears up after the last."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from brainkeep.server.console import StartupError, say
from brainkeep.server.home import read_state, update_state
from brainkeep.server.processes import ProcessRecord, wait_until_gone

# Time for a server whose `make` was killed just now to notice, and to say that it is stopping.
NOTICE_SECONDS = 1.5
# Above the longest that stopping the children and then Postgres can take.
STOPPING_SECONDS = 60
LEFTOVER_SECONDS = 10


class Instance:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._state = home / "server.json"
        self.children = ProcessRecord(self._state, "children")

    @property
    def last_url(self) -> str | None:
        return read_state(self._state).get("url")

    def note(self, **facts: object) -> None:
        update_state(self._state, **facts)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        lock = FileLock(self.home / "server.lock", mode=0o600)
        try:
            self._wait_for(lock)
        except Timeout:
            pid = read_state(self._state).get("pid", "unknown")
            raise StartupError(
                f"A server is already running on {self.home} (process {pid}). Stop it, or set another BRAIN_HOME."
            ) from None
        try:
            self.note(pid=os.getpid(), stopping=False)
            self._clear_leftovers()
            yield
        finally:
            lock.release()

    def _wait_for(self, lock: FileLock) -> None:
        try:
            lock.acquire(timeout=NOTICE_SECONDS)
        except Timeout:
            if not read_state(self._state).get("stopping"):
                raise
            say("Waiting for the previous server to stop")
            lock.acquire(timeout=STOPPING_SECONDS)

    def _clear_leftovers(self) -> None:
        """On Linux the children end with their supervisor. On macOS they live on."""
        if not (leftovers := self.children.alive()):
            return
        say(f"Ending {len(leftovers)} processes that the previous server left behind")
        for process in leftovers:
            # Each child led a group of its own, which also holds what it has forked since the record was written.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(os.getpgid(process.pid), signal.SIGKILL)
        wait_until_gone(leftovers, LEFTOVER_SECONDS)
