"""Process helpers. A process is recorded with its start time, since ids are reused."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from brainkeep.server.home import read_state, update_state

POLL_SECONDS = 0.02
# proc(5): `starttime` is field 22 of /proc/PID/stat, which is the 20th after the command's name.
START_TIME_FIELD = 19
# Where both want a core, a process at this level gets about a tenth of it. An idle core is all its own.
BACKGROUND_NICENESS = 10


def is_alive(process: psutil.Process) -> bool:
    """A zombie counts as gone: in a container there may be nobody to reap it.

    But it shows as one once its first thread has ended, and its port stays open until the last has.
    """
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def wait_until_gone(processes: list[psutil.Process], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while any(is_alive(process) for process in processes):
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


def family(process: psutil.Process) -> list[psutil.Process]:
    """A process and all of its descendants."""
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def give_way(pid: int) -> None:
    """Lower the priority of a new process that leads a session of its own, and so of all that it starts."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, BACKGROUND_NICENESS)
    # Linux may share the cores among sessions first, and then a process's own level counts only within its session.
    with suppress(OSError):
        Path(f"/proc/{pid}/autogroup").write_text(str(BACKGROUND_NICENESS))


def _start_time(pid: int) -> str | None:
    try:
        if sys.platform != "linux":
            return str(psutil.Process(pid).create_time())
        # On Linux psutil's answer moves when the clock is set. Ticks since this boot do not.
        ticks = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[START_TIME_FIELD]
    except (OSError, psutil.Error):
        return None
    boot = Path("/proc/sys/kernel/random/boot_id")
    return f"{boot.read_text().strip() if boot.exists() else ''}+{ticks.decode()}"


class ProcessRecord:
    """Some processes, noted by id and start time under one key of a state file."""

    def __init__(self, path: Path, key: str) -> None:
        self.path = path
        self.key = key

    def save(self, pids: Iterable[int]) -> None:
        started = {str(pid): when for pid in pids if (when := _start_time(pid))}
        record = {"folder": self._folder_id(), "started": started}
        if read_state(self.path).get(self.key) != record:
            update_state(self.path, **{self.key: record})

    def alive(self) -> list[psutil.Process]:
        record = read_state(self.path).get(self.key, {})
        # A copy of a data folder holds the original's notes, and must leave the original's processes alone.
        if record.get("folder") != self._folder_id():
            return []
        found = []
        for pid, when in record["started"].items():
            try:
                process = psutil.Process(int(pid))
            except psutil.NoSuchProcess:
                continue
            if _start_time(process.pid) == when and is_alive(process):
                found.append(process)
        return found

    def _folder_id(self) -> str:
        folder = self.path.parent.stat()
        return f"{folder.st_dev}:{folder.st_ino}"
