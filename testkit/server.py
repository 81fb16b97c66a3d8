"""A real Brainkeep server in a temporary folder, for tests and benchmarks."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from brainkeep.server.instance import Instance
from brainkeep.server.postgres.cluster import Cluster
from brainkeep.server.processes import family
from testkit.database import ROOT, clean_environment, copy_migrated_database

BRAINKEEP = [sys.executable, str(ROOT / "manage.py")]
BRAIN = [sys.executable, "-c", "from brain_client.cli import main; main()"]
# Generous, since a first start may download the model.
PATIENCE_SECONDS = 600


def free_port() -> int:
    """A server takes seconds to listen on it. A connection left in TIME_WAIT keeps it from being handed out again."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def wait_until(condition: Callable[[], object], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s")
        time.sleep(0.05)


def use_link(browser: httpx.Client, link: str) -> httpx.Response:
    """Open a sign-in link and press its button. Returns the last answer."""
    page = browser.get(link)
    if not (token := re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)):
        return page
    origin = f"{page.url.scheme}://{page.url.netloc.decode()}"
    return browser.post(link, data={"csrfmiddlewaretoken": token[1]}, headers={"Origin": origin}, follow_redirects=True)


class Server:
    """Everything it writes stays in `folder`. `settings` are environment variables; the caller's own are left out."""

    # Whether the worker is kept from giving way to other programs. Beside other tests it would get almost no time.
    hurried = False

    def __init__(self, folder: Path, **settings: str) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.port = free_port()
        self.process: subprocess.Popen[bytes] | None = None
        self._log = folder / "serve.log"
        self.environment = clean_environment() | {
            "BRAIN_HOME": str(self.home),
            "XDG_CONFIG_HOME": str(folder / "config"),
            **settings,
        }

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self) -> str:
        """All that the latest start has printed."""
        return self._log.read_text()

    def launch(self, *arguments: str, command: list[str] | None = None) -> None:
        """Begin to start, without waiting."""
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command or [*BRAINKEEP, "serve", "--port", str(self.port), *arguments],
                env=self.environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait(self, *, for_model: bool = True) -> None:
        def is_up() -> bool:
            if self.process is None or self.process.poll() is not None:
                raise RuntimeError(f"The server ended:\n{self.output}")
            return "Brainkeep is running" in self.output and (not for_model or self.is_ready())

        wait_until(is_up, PATIENCE_SECONDS)
        if self.hurried:
            self.restore_priority()

    def restore_priority(self) -> None:
        """Undo `give_way`, as far as this user may."""
        for process in self.processes():
            with suppress(OSError, psutil.NoSuchProcess):
                if process.nice() > os.nice(0) and os.getsid(process.pid) == process.pid:
                    Path(f"/proc/{process.pid}/autogroup").write_text("0")
                    os.setpriority(os.PRIO_PGRP, process.pid, os.nice(0))

    def start(self, *arguments: str, for_model: bool = True) -> None:
        self.launch(*arguments)
        self.wait(for_model=for_model)

    def is_ready(self) -> bool:
        try:
            return httpx.get(f"{self.url}/readyz", trust_env=False).status_code == 200
        except httpx.TransportError:
            return False

    def run(self, command: list[str], **settings: str) -> subprocess.CompletedProcess[str]:
        environment = self.environment | settings
        return subprocess.run(
            command, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )

    def command(self, *arguments: str, **settings: str) -> subprocess.CompletedProcess[str]:
        """Run `brainkeep ARGUMENTS` on this server's data folder."""
        return self.run([*BRAINKEEP, *arguments], **settings)

    def brain(self, *arguments: str, **settings: str) -> subprocess.CompletedProcess[str]:
        return self.run([*BRAIN, *arguments], **settings)

    def create_key(self, team: str, agent: str, *options: str) -> str:
        result = self.command("createkey", "--team", team, "--agent", agent, *options)
        if result.returncode:
            raise RuntimeError(result.stderr)
        return result.stdout.strip()

    def client(self, key: str) -> httpx.Client:
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False)

    def postmaster(self) -> psutil.Process | None:
        return Cluster(self.home).postmaster() if self.home.exists() else None

    def processes(self) -> list[psutil.Process]:
        """The server with all that it started, and its Postgres whoever started that."""
        running = [psutil.Process(self.process.pid)] if self.process and self.process.poll() is None else []
        return list({member for root in [*running, self.postmaster()] if root for member in family(root)})

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait(timeout=90)

    def close(self) -> None:
        """Stop, and also end what a server that was killed has left."""
        self.stop()
        if self.home.exists():
            with Instance(self.home).claimed():
                Cluster(self.home).stop()


@contextmanager
def running_server(**settings: str) -> Iterator[Server]:
    """A server whose database and model are ready."""
    with tempfile.TemporaryDirectory(prefix="brainkeep-server-") as folder:
        server = Server(Path(folder), **settings)
        copy_migrated_database(server.home)
        try:
            server.start()
            yield server
        finally:
            server.close()
