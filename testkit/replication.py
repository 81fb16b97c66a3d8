"""A primary, a streaming replica of it and a PgBouncer, as real processes that end with their `with` blocks."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg

from brainkeep.server.postgres import binaries
from brainkeep.server.postgres.account import Account
from brainkeep.server.postgres.cluster import NAME
from brainkeep.server.processes import family
from testkit.database import copy_migrated_database
from testkit.server import Server, free_port, wait_until

_KEYS = """
from accounts.keys import issue_key
from accounts.teams import ensure_agent, ensure_team
from brainkeep.server.set_up import prepare_model
prepare_model()
print(*(issue_key(ensure_agent(ensure_team("default"), f"agent-{{number}}")).secret for number in range({count})))
"""


class Service:
    """A program that takes Postgres's clients. Its folder's parents must be open to the user that it runs as."""

    def __init__(self, folder: Path, password: str = "", host: str = "127.0.0.1") -> None:
        folder.mkdir(exist_ok=True)
        self.folder, self.password, self.host, self.port = folder, password, host, free_port()
        self.account = Account.for_folder(folder)
        self.process: subprocess.Popen[str] | None = None

    @property
    def url(self) -> str:
        return f"postgres://{NAME}:{self.password}@{self.host}:{self.port}/{NAME}"

    def rows(self, sql: str, *params: object) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.url, autocommit=True, connect_timeout=5) as connection:
            cursor = connection.execute(sql, params or None)
            return cursor.fetchall() if cursor.description else []

    def send(self, number: signal.Signals) -> None:
        """To it and all of its children."""
        if self.process and self.process.poll() is None:
            for member in family(psutil.Process(self.process.pid)):
                with suppress(psutil.NoSuchProcess):
                    member.send_signal(number)

    def stop(self) -> None:
        if self.process:
            self.send(signal.SIGCONT)
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(timeout=60)

    @contextmanager
    def _running(self, command: Sequence[str | Path]) -> Iterator[None]:
        self.account.own(self.folder)
        with (log := self.folder / "log").open("a") as output:
            process = self.process = self.account.spawn(command, output=output)

        def answers() -> bool:
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            with suppress(psycopg.OperationalError):
                return bool(self.rows("SELECT 1"))
            return False

        try:
            wait_until(answers)
            yield
        finally:
            self.stop()


class Postgres(Service):
    @property
    def programs(self) -> Path:
        return binaries.find(self.account).folder

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def create(self, agents: int) -> list[str]:
        """A migrated database, with the model prepared. Returns a key for each agent."""
        maker = Server(self.folder)
        copy_migrated_database(maker.home)
        made = maker.command("shell", "--command", _KEYS.format(count=agents))
        if made.returncode:
            raise RuntimeError(made.stderr)
        self.password = (maker.home / "database-password").read_text().strip()
        (maker.home / "postgres" / "data").rename(self.data)
        with (self.data / "pg_hba.conf").open("a") as rules:
            rules.write("host all,replication all samenet scram-sha-256\n")
        return made.stdout.splitlines()[-1].split()

    def follow(self, primary: "Postgres") -> None:
        self.password = primary.password
        self.account.own(self.folder)
        options = [f"--dbname={primary.url}", f"--pgdata={self.data}", "--checkpoint=fast", "--no-sync"]
        copied = self.account.run([self.programs / "pg_basebackup", *options, "--write-recovery-conf"])
        if copied.returncode:
            raise RuntimeError(copied.stdout)

    @contextmanager
    def running(self, **settings: str) -> Iterator[None]:
        settings |= {"port": str(self.port), "listen_addresses": self.host, "unix_socket_directories": ""}
        options = [f"--{name}={value}" for name, value in settings.items()]
        with self._running([self.programs / "postgres", "-D", self.data, *options]):
            yield


class PgBouncer(Service):
    @contextmanager
    def running(self, postgres: Postgres, mode: str = "transaction") -> Iterator[None]:
        program = shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
        if not program:
            raise RuntimeError("PgBouncer is missing. .ci/system-packages installs it.")
        self.password = postgres.password
        (users := self.folder / "users").write_text(f'"{NAME}" "{self.password}"\n')
        (configuration := self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n{NAME} = host={postgres.host} port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = {self.host}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {users}\npool_mode = {mode}\n"
            # Each transaction gets another session where there is one, which shows what counts on keeping it.
            "server_round_robin = 1\nmin_pool_size = 3\nserver_login_retry = 1\n"
        )
        with self._running([program, configuration]):
            yield
