"""One data folder's Postgres: making it, starting it and stopping it. Callers take turns through embedded.py."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from brainkeep.server import home as data_folder
from brainkeep.server.console import StartupError, last_line, say
from brainkeep.server.postgres import binaries, password
from brainkeep.server.postgres.account import Account
from brainkeep.server.processes import POLL_SECONDS, ProcessRecord, family, is_alive, wait_until_gone

HOST = "127.0.0.1"
NAME = "brainkeep"
# Written once into postgresql.conf, where an owner may tune them.
TUNING = {
    "work_mem": "16MB",
    # Room to build the HNSW index of about 200,000 memories without spilling to disk.
    "maintenance_work_mem": "256MB",
    # Compiling a plan takes longer than any recall query runs.
    "jit": "off",
    "random_page_cost": "1.1",
    # The log must not keep the text of memories, which failed statements and their details would hold.
    "log_min_error_statement": "panic",
    # Even the first line of an error may quote a value. This keeps what is worse than an error.
    "log_min_messages": "log",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
# Long enough to replay a full write-ahead log (1 GB) after a crash, on a slow disk.
START_SECONDS = 300
# The backends of a killed Postgres block a new one until they notice, which is at the end of their statement.
RETRY_SECONDS = 30
PASSING_FAILURES = ("still in use", "already in use")
STOP_SECONDS = 20
LOG_LIMIT_BYTES = 5_000_000


class Cluster:
    def __init__(self, home: Path, *, durable: bool = True) -> None:
        self.home = home
        self.durable = durable
        self.folder = home / "postgres"
        self.data = self.folder / "data"
        self.log = home / "postgres.log"
        self.state = home / "postgres.json"
        self.password_file = home / "database-password"
        self.record = ProcessRecord(self.state, "postmaster")
        self._password = ""
        self._child: subprocess.Popen[str] | None = None

    def url(self, database: str = NAME) -> str:
        # Read once, so that a running server outlives the loss of the file.
        self._password = self._password or data_folder.secret(self.home, self.password_file.name)
        port = data_folder.read_state(self.state)["port"]
        return f"postgres://{NAME}:{self._password}@{HOST}:{port}/{database}"

    def refuse_if_lost(self) -> None:
        """An empty database in its place would look healthy, and take writes and backups."""
        if not self.data.exists() and "port" in data_folder.read_state(self.state):
            raise StartupError(
                f"The database that was in {self.data} is gone. Mount it or put it back, "
                f"or delete {self.state} to restore a backup or to start empty."
            )

    def postmaster(self) -> psutil.Process | None:
        if self._child:
            self._child.poll()
        return next(iter(self.record.alive()), None)

    def ensure_running(self) -> None:
        """Start Postgres, or take over the one that another command or a killed server started."""
        self.refuse_if_lost()
        if postmaster := self.postmaster():
            if not self.password_file.exists():
                raise StartupError(f"{self.password_file} is missing. Restart the server, which sets a new password.")
            if self._becomes_ready(postmaster):
                return
        self._password = ""
        account = Account.for_folder(self.folder)
        programs = binaries.find(account, preferred=data_folder.read_state(self.state).get("binaries"))
        data_folder.update_state(self.state, binaries=programs.source)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        account.own(self.folder)
        if not self.data.exists():
            self._create(account, programs.folder)
        # Its owner is known to be gone. Postgres itself would be misled by a zombie, or by a reused process id.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        if not self.password_file.exists():
            say(f"{self.password_file} is missing, so the database gets a new password")
            fresh = secrets.token_urlsafe(data_folder.SECRET_BYTES)
            password.reset(account, programs.folder, self.folder, NAME, fresh)
            data_folder.write_private(self.password_file, fresh)
        deadline = time.monotonic() + RETRY_SECONDS
        while reason := self._start(account, programs.folder):
            if time.monotonic() > deadline or not any(failure in reason for failure in PASSING_FAILURES):
                raise StartupError(
                    f"The embedded Postgres did not start: {last_line(reason)}. See {self.log}, "
                    "and if the database is damaged, restore a backup into a new BRAIN_HOME."
                )
            time.sleep(0.5)

    def stop(self) -> None:
        if not (postmaster := self.postmaster()):
            return
        everyone = family(postmaster)
        # Postgres's "fast" shutdown, then its "immediate" one, from which the next start recovers.
        for request in (signal.SIGINT, signal.SIGQUIT):
            with suppress(psutil.NoSuchProcess):
                postmaster.send_signal(request)
            if wait_until_gone(everyone, STOP_SECONDS):
                break
        if self._child:
            self._child.poll()

    def trim_log(self) -> None:
        """Set a long log aside, in place of the one before. Postgres keeps it open, so it is copied and emptied."""
        with suppress(OSError):
            if self.log.stat().st_size > LOG_LIMIT_BYTES:
                try:
                    shutil.copy(self.log, self.log.with_suffix(".log.old"))
                finally:
                    os.truncate(self.log, 0)

    def _create(self, account: Account, programs: Path) -> None:
        say(f"Creating the database in {self.folder}")
        for abandoned in self.folder.glob("draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # Made aside and then moved, so that an interrupted initdb is never taken for a database.
        draft = self.folder / f"draft-{secrets.token_hex(4)}"
        draft.mkdir(mode=0o700)
        data_folder.write_private(draft / "password", data_folder.secret(self.home, self.password_file.name))
        account.own(draft)
        with account.reach(draft) as (path, descriptors):
            options = [f"--pgdata={path}/data", f"--username={NAME}", f"--pwfile={path}/password"]
            options += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
            options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
            options += [f"--set={name}={value}" for name, value in TUNING.items()]
            options += [] if self.durable else ["--no-sync"]
            result = account.run([programs / "initdb", *options], descriptors)
        if result.returncode:
            raise StartupError(f"Could not create the database in {self.folder}: {last_line(result.stdout)}.")
        (draft / "data").rename(self.data)
        shutil.rmtree(draft)

    def _start(self, account: Account, programs: Path) -> str | None:
        """Returns None once Postgres is ready, else what it logged."""
        port = _free_port(data_folder.read_state(self.state).get("port", 0))
        data_folder.update_state(self.state, port=port)
        self.trim_log()
        options = [f"--port={port}", f"--listen_addresses={HOST}", "--unix_socket_directories="]
        options += [] if self.durable else ["--fsync=off", "--full_page_writes=off"]
        descriptor = os.open(self.log, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        with os.fdopen(descriptor, "a+", errors="replace") as log, account.reach(self.folder) as (path, descriptors):
            start = log.tell()
            command: list[str | Path] = [programs / "postgres", "-D", path / "data", *options]
            self._child = account.spawn(command, output=log, inherit=descriptors)
            try:
                self.record.save([self._child.pid])
            except OSError:
                # Nobody would know of this one, and the next try would start a second on the same files.
                self._child.send_signal(signal.SIGQUIT)
                self._child.wait()
                raise
            if self._becomes_ready(psutil.Process(self._child.pid)):
                return None
            self._child.wait()
            log.seek(start)
            return log.read() or f"it ended with status {self._child.returncode}"

    def _becomes_ready(self, postmaster: psutil.Process) -> bool:
        deadline = time.monotonic() + START_SECONDS
        while is_alive(postmaster):
            if self._status() == "ready" and self._ensure_database():
                return True
            if time.monotonic() > deadline:
                raise StartupError(f"The embedded Postgres is not ready after {START_SECONDS} s. See {self.log}.")
            time.sleep(POLL_SECONDS)
        return False

    def _status(self) -> str:
        # The last line of this file is the one that pg_ctl waits on, too.
        with suppress(FileNotFoundError, IndexError):
            return (self.data / "postmaster.pid").read_text().split()[-1]
        return ""

    def _ensure_database(self) -> bool:
        try:
            with psycopg.connect(self.url("postgres"), autocommit=True, connect_timeout=10) as connection:
                if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [NAME]).fetchone():
                    connection.execute(f"CREATE DATABASE {NAME}")
        except psycopg.OperationalError as error:
            if "password authentication failed" in str(error):
                raise StartupError(
                    f"The embedded Postgres refuses the password in {self.password_file}. "
                    "Stop the server and delete that file, and the next start sets a new one."
                ) from None
            return False
        return True


def _free_port(last_used: int) -> int:
    """The same port as last time where possible, because running processes reconnect to it."""
    try:
        probe = socket.create_server((HOST, last_used))
    except OSError:
        probe = socket.create_server((HOST, 0))
    with probe:
        return probe.getsockname()[1]
