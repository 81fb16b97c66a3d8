"""The process supervisor, which keeps the web server, the worker and the embedded Postgres running."""

import fcntl
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from brainkeep.server.address import Address
from brainkeep.server.console import StartupError
from brainkeep.server.postgres.embedded import EmbeddedPostgres
from brainkeep.server.processes import ProcessRecord, family, give_way, is_alive, wait_until_gone
from config import environment
from core import limits

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
STARTING_TICK_SECONDS = 0.05
FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30
# After this long without a failure, the next one counts as the first.
HEALTHY_SECONDS = 60
# Open requests get this long to finish. A job that is cut off is resumed by the next start.
GRACE_SECONDS = 3
# Above the idle time of common HTTP clients and proxies, so that they close first and never write to a closed socket.
KEEP_ALIVE_SECONDS = 75


class Backoff:
    """Spaces out restarts, so that something that cannot start does not eat the machine."""

    def __init__(self) -> None:
        self._delay = 0.0
        self._due: float | None = None
        self._last_try = time.monotonic()

    def is_due(self, what_happened: str) -> bool:
        """Call this for as long as the thing is down. True means: start it now."""
        now = time.monotonic()
        if self._due is None:
            repeated = now - self._last_try < HEALTHY_SECONDS
            self._delay = min(max(2 * self._delay if repeated else 0, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS)
            self._due = now + self._delay
            logger.warning("%s. Restarting it in %g s.", what_happened, self._delay)
        if now < self._due:
            return False
        self._due, self._last_try = None, now
        return True


class Child:
    def __init__(self, name: str, *arguments: str, background: bool = False) -> None:
        self.name = name
        self._background = background
        # -P keeps the current folder off the import path: it may well hold a `config` of its own.
        self._command = [sys.executable, "-P", "-m", *arguments]
        self._process: subprocess.Popen[bytes] | None = None
        self._backoff = Backoff()

    def start(self, stdout: int | None = None) -> None:
        their_end, self._our_end = os.pipe()
        # In a group of its own: Ctrl-C reaches the supervisor alone, and one signal ends the child with its forks.
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            env=_child_environment(),
            start_new_session=True,
            pass_fds=[their_end],
        )
        # However we end, the kernel closes our end of the pipe and sends SIGIO to the whole group, which on Linux ends
        # it. The parent-death signal would miss the forks.
        fcntl.fcntl(their_end, fcntl.F_SETOWN, -self._process.pid)
        fcntl.fcntl(their_end, fcntl.F_SETFL, os.O_ASYNC)
        os.close(their_end)
        if self._background:
            give_way(self._process.pid)

    def run_once(self) -> str:
        """What it prints. If it fails it has said why, and we end with its status."""
        try:
            self.start(stdout=subprocess.PIPE)
            assert self._process
            printed, status = self._process.communicate()[0], self._process.returncode
        finally:
            self.kill()
        if status < 0:
            raise StartupError(f"The {self.name} was ended by {signal.Signals(-status).name}. Start again.")
        if status:
            sys.exit(status)
        return os.fsdecode(printed)

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def family(self) -> list[psutil.Process]:
        return family(psutil.Process(self._process.pid)) if self._process and self.is_running() else []

    def keep_running(self) -> None:
        if self.is_running():
            return
        self.kill()
        if self._backoff.is_due(f"The {self.name} has stopped"):
            self.start()

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def kill(self) -> None:
        if self._process:
            # macOS answers PermissionError where only zombies are left.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            os.close(self._our_end)
            self._process = None


class Worker(Child):
    """The worker and its forks, which start over together when one of them dies.

    django-q2 would replace that one alone. But it may have held a lock that they share, and then no task runs again.
    """

    def __init__(self) -> None:
        super().__init__("worker", "django", "qcluster", background=True)
        self._forks: set[psutil.Process] = set()

    def keep_running(self) -> None:
        # Its one child is the sentinel, whose children are the forks. Theirs come and go.
        with suppress(psutil.NoSuchProcess):
            parents = {process: process.ppid() for process in self.family()}
            sentinels = {each.pid for each, parent in parents.items() if self._process and parent == self._process.pid}
            self._forks.update(each for each, parent in parents.items() if parent in sentinels)
        if not all(map(is_alive, self._forks)):
            self.kill()
        super().keep_running()

    def kill(self) -> None:
        super().kill()
        self._forks.clear()


class Supervisor:
    def __init__(
        self,
        address: Address | None,
        postgres: EmbeddedPostgres | None = None,
        record: ProcessRecord | None = None,
        *,
        worker: bool = True,
    ) -> None:
        """With no address there is no web server."""
        self._address = address
        self._postgres = postgres
        self._postgres_backoff = Backoff()
        self._record = record
        self._web = _web_server(address) if address else None
        self._children = [child for child in (self._web, Worker() if worker else None) if child]

    def run(self, on_first_answer: Callable[[], None]) -> None:
        """Ends only by an exception, such as the one that a signal raises, and leaves no child behind."""
        try:
            for child in self._children:
                child.start()
                self._note_children()
            self._wait_for_first_answer()
            on_first_answer()
            while True:
                self._note_children()
                time.sleep(TICK_SECONDS)
                self._keep_postgres_running()
                for child in self._children:
                    child.keep_running()
        finally:
            self._stop_children()

    def _wait_for_first_answer(self) -> None:
        while self._address and self._web and not self._address.answers():
            if not self._web.is_running():
                raise StartupError("The web server did not start, for the reason above.")
            time.sleep(STARTING_TICK_SECONDS)

    def _everyone(self) -> list[psutil.Process]:
        return [process for child in self._children for process in child.family()]

    def _note_children(self) -> None:
        # A full disk must not bring down a server that can still answer.
        with suppress(OSError):
            if self._record:
                self._record.save(process.pid for process in self._everyone())

    def _keep_postgres_running(self) -> None:
        if not self._postgres:
            return
        self._postgres.trim_log()
        try:
            if not self._postgres.is_running() and self._postgres_backoff.is_due("Postgres has stopped"):
                self._postgres.restart()
            url = self._postgres.url
        except (StartupError, OSError) as error:
            logger.warning("Postgres cannot be restarted yet. postgres.log may say why. %s", error)
            return
        if url != environment.DATABASE_URL.read():
            # Something took its port while it was down, and the children know only the old one.
            os.environ[environment.DATABASE_URL.name] = url
            self._stop_children()

    def _stop_children(self) -> None:
        everyone = self._everyone()
        try:
            for child in self._children:
                child.ask_to_stop()
            wait_until_gone(everyone, GRACE_SECONDS + TICK_SECONDS)
        finally:
            for child in self._children:
                child.kill()
            wait_until_gone(everyone, GRACE_SECONDS)


def _web_server(address: Address) -> Child:
    return Child(
        "web server",
        *("uvicorn", "config.asgi:application", f"--host={address.host}", f"--port={address.port}"),
        *("--lifespan=on", "--no-access-log", "--no-server-header", "--log-level=warning"),
        # httptools, the default, keeps any amount of headers in memory.
        *("--http=h11", f"--h11-max-incomplete-event-size={limits.HEAD_BYTES}"),
        f"--ws-max-size={limits.SOCKET_MESSAGE_BYTES}",
        *(f"--timeout-graceful-shutdown={GRACE_SECONDS}", f"--timeout-keep-alive={KEEP_ALIVE_SECONDS}"),
    )


def _child_environment() -> dict[str, str]:
    """Children run the same code as we do, also where that is a checkout that was never installed."""
    root = Path(environment.__file__).resolve().parent.parent
    if not (root / "manage.py").exists():
        return dict(os.environ)
    paths = [str(root), str(root / "client"), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
