"""The pg_dump wrapper: finds one that suits the database, and runs it with no password on its command line."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from brainkeep.backup.archive import PIECE_BYTES
from brainkeep.server.console import StartupError, last_line
from brainkeep.server.home import read_state
from brainkeep.server.postgres import binaries
from brainkeep.server.postgres.account import Account
from brainkeep.server.postgres.cluster import Cluster
from brainkeep.server.requirements import CONNECT_SECONDS

# Where Debian's and Red Hat's packages keep each version.
SYSTEM_PLACES = ("usr/lib/postgresql/*/bin/pg_dump", "usr/pgsql-*/bin/pg_dump")
# Its locks could queue behind a statement that waits for ours, which Postgres would not see as a deadlock.
LOCK_WAIT = "60s"


def find(postgres_version: int, home: Path, *, embedded: bool) -> Path:
    """pg_dump reads no Postgres that is newer than itself."""
    for program in [] if embedded else _on_this_system():
        if _version(program) >= postgres_version:
            return program
    if postgres_version <= binaries.MAJOR_VERSION:
        cluster = Cluster(home)
        with suppress(StartupError):
            programs = binaries.find(Account.for_folder(cluster.folder), read_state(cluster.state).get("binaries"))
            if _version(programs.folder / "pg_dump") >= postgres_version:
                return programs.folder / "pg_dump"
    raise StartupError(
        f"A backup needs pg_dump {postgres_version} or later, and none was found. Install Postgres's client programs "
        f"(on Debian and Ubuntu, postgresql-client-{postgres_version}), and have pg_dump on PATH."
    )


def run(
    program: Path, url: str, snapshot: str, tables: list[str], without_rows: Sequence[str] = ()
) -> Generator[bytes, None, None]:
    """The tables as plain SQL that names no owner, so that any role can load it."""
    target = {name: str(value) for name, value in conninfo_to_dict(url, connect_timeout=CONNECT_SECONDS).items()}
    environment = _environment(program) | {"PGAPPNAME": "brainkeep backup"}
    if password := target.pop("password", None):
        environment["PGPASSWORD"] = password
    with tempfile.TemporaryFile("w+", errors="replace") as log, tempfile.NamedTemporaryFile("w") as services:
        if passphrase := target.pop("sslpassword", None):
            # No variable carries the passphrase of a client certificate.
            print(f"[backup]\nsslpassword={passphrase}", file=services, flush=True)
            environment |= {"PGSERVICEFILE": services.name, "PGSERVICE": "backup"}
        command = [str(program), f"--dbname={make_conninfo('', **target)}", "--no-password", "--encoding=UTF8"]
        command += [f"--snapshot={snapshot}", f"--lock-wait-timeout={LOCK_WAIT}", "--strict-names"]
        command += ["--no-owner", "--no-privileges", "--no-tablespaces", "--no-publications", "--no-security-labels"]
        command += [f"--table={table}" for table in tables]
        command += [f"--exclude-table-data={table}" for table in without_rows]
        with subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log
        ) as process:
            try:
                while process.stdout and (piece := process.stdout.read(PIECE_BYTES)):
                    yield piece
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            log.seek(0)
            raise StartupError(f"No backup was written: {last_line(log.read() or 'pg_dump was killed')}.")


def _on_this_system() -> Iterator[Path]:
    if on_path := shutil.which("pg_dump"):
        yield Path(on_path)
    for pattern in SYSTEM_PLACES:
        yield from sorted(Path("/").glob(pattern))


def _version(program: Path) -> int:
    try:
        result = subprocess.run([program, "--version"], env=_environment(program), capture_output=True, text=True)
    except OSError:
        return 0
    found = re.search(r"\(PostgreSQL\) (\d+)", result.stdout)
    return int(found[1]) if found else 0


def _environment(program: Path) -> dict[str, str]:
    # The wheel's programs must be told where their libraries are.
    is_from_wheel = program.parent.parent.name.endswith(binaries.WHEEL)
    return dict(os.environ) | ({"LD_LIBRARY_PATH": str(program.parent.parent / "lib")} if is_from_wheel else {})
