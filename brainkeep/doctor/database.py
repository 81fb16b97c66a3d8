"""Checks of Postgres that need none of our tables."""

import shutil
import time
from pathlib import Path

import psycopg

from brainkeep.doctor.findings import Finding, failure, fine, warning
from brainkeep.server import database, requirements, schema, shared_secret
from brainkeep.server.console import StartupError, first_line
from config import databases, environment
from core.postgres.replicas import REPLAYED, WRITTEN, Position

# Postgres's write-ahead log alone may take 1 GB, and it stops when that cannot grow.
LOW_BYTES = 2 * 10**9
FULL_BYTES = 100 * 10**6
CROWDED_SHARE = 0.8
CATCH_UP_SECONDS = 1


def reachable(connection: psycopg.Connection) -> Finding:
    place = f"{connection.info.dbname} at {connection.info.host}:{connection.info.port}"
    [(read_only,)] = connection.execute("SHOW transaction_read_only")
    if read_only == "on":
        return failure(f"{place} takes no writes.", "Point DATABASE_URL at the primary, and check its disk.")
    return fine(f"{place} answers.")


def versions(connection: psycopg.Connection) -> Finding:
    requirements.check(connection)
    if not (pgvector := connection.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'").fetchone()):
        return failure(
            "pgvector is not switched on in this database.",
            "The first start does that for a superuser. Otherwise have one run: CREATE EXTENSION vector",
        )
    return fine(f"Postgres {connection.info.parameter_status('server_version')} with pgvector {pgvector[0]}.")


def migrations(connection: psycopg.Connection) -> Finding:
    applied = schema.applied(connection)
    schema.refuse_newer(applied)
    if not applied:
        return failure("The database is empty.", "Start `brainkeep serve`, or load a backup with `brainkeep restore`.")
    if pending := database.pending_migrations():
        return failure(
            f"Not applied yet: {schema.listed(pending)}.", "Run `brainkeep backup`, then restart: a start migrates."
        )
    return fine(f"All {len(applied)} are applied.")


def size(connection: psycopg.Connection) -> Finding:
    [(used,)] = connection.execute("SELECT pg_database_size(current_database())")
    return fine(f"The database takes {used / 1e6:,.0f} MB. The room on its server cannot be seen from here.")


def room(data: Path) -> Finding:
    """Of the embedded Postgres. It needs no connection, since a full disk may be why there is none."""
    free = shutil.disk_usage(data).free
    message, hint = f"{free / 1e6:,.0f} MB are free for {data}.", "Free some room: writes fail once the disk is full."
    if free < FULL_BYTES:
        return failure(message, hint)
    return warning(message, hint) if free < LOW_BYTES else fine(message)


def connections(connection: psycopg.Connection) -> Finding:
    # The server, the role and the database may each have a limit. The one with the least room counts.
    limits = connection.execute(
        """
        SELECT (SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL),
            current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
        UNION ALL SELECT (SELECT count(*) FROM pg_stat_activity WHERE usename = rolname), rolconnlimit
            FROM pg_roles WHERE rolname = current_user AND rolconnlimit >= 0
        UNION ALL SELECT (SELECT count(*) FROM pg_stat_activity WHERE datid = d.oid), datconnlimit
            FROM pg_database d WHERE datname = current_database() AND datconnlimit >= 0
        """
    )
    used, most = min(limits, key=lambda limit: limit[1] - limit[0])
    message = f"{used} of {most} are in use."
    if used >= CROWDED_SHARE * most:
        return warning(message, "Raise max_connections or the role's CONNECTION LIMIT, or run fewer web processes.")
    return fine(message)


def pooler(connection: psycopg.Connection) -> Finding:
    if not environment.DIRECT_DATABASE_URL.read():
        return fine("None shares sessions.")
    requirements.check_pooler(connection)
    return fine("DATABASE_URL and BRAIN_DIRECT_DATABASE_URL lead to the same database.")


def replicas(connection: psycopg.Connection) -> Finding:
    if not (urls := environment.REPLICA_URLS.read()):
        return fine("None is set.")
    written = Position.ask(connection, WRITTEN)
    if faults := [fault for url in urls if (fault := _fault_of_replica(url, written))]:
        return warning(" ".join(faults), "The primary takes its reads. Check the replica, and BRAIN_REPLICA_URLS.")
    return fine(f"{len(urls)} of {len(urls)} are up to date.")


def _fault_of_replica(url: str, written: Position) -> str | None:
    [(host, port)] = databases.hosts_in(url)
    name = f"{host}:{port or 5432}"
    try:
        with requirements.connect(url, environment.REPLICA_URLS.name, prepare_threshold=None) as replica:
            deadline = time.monotonic() + CATCH_UP_SECONDS
            while (position := Position.ask(replica, REPLAYED)).bytes_behind(written) and time.monotonic() < deadline:
                time.sleep(0.05)
    except StartupError:
        return f"{name} cannot be reached."
    except psycopg.Error as error:
        return f"{name} cannot say how far it is: {first_line(str(error))}."
    if not position.history:
        return f"{name} is no replica."
    if (behind := position.bytes_behind(written)) is None:
        return f"{name} follows another primary, timeline or database."
    return f"{name} is {behind:,} bytes behind." if behind else None


def secret_key(connection: psycopg.Connection) -> Finding:
    if shared_secret.differs(connection):
        return failure(
            "A process on this database runs with another secret key than this one.",
            "Give every server, worker and command the same BRAIN_SECRET_KEY.",
        )
    return fine("No running process has another.")
