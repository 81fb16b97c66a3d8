"""Checks of a Postgres's version, extensions and rights, with one clear line for each thing that is lacking."""

import re
from typing import Any

import psycopg

from brainkeep.server.console import StartupError, first_line
from config import environment
from core.postgres import pooler

OLDEST_POSTGRES = 16
# Iterative index scans, which filtered recall depends on, came with 0.8.
OLDEST_PGVECTOR = (0, 8)
CONNECT_SECONDS = 5


def connect_directly(**options: Any) -> psycopg.Connection:
    """To the primary, past any pooler."""
    setting = environment.DIRECT_DATABASE_URL if environment.DIRECT_DATABASE_URL.read() else environment.DATABASE_URL
    return connect(setting.read(), setting.name, **options)


def connect(url: str, setting: str = environment.DATABASE_URL.name, **options: Any) -> psycopg.Connection:
    try:
        return psycopg.connect(url, autocommit=True, connect_timeout=CONNECT_SECONDS, **options)
    except psycopg.ProgrammingError:
        # The reason is left out: it quotes the URL, password and all.
        raise StartupError(f"{setting} cannot be read. Check its options, and percent-encode the password.") from None
    except psycopg.OperationalError as error:
        reason = first_line(str(error)).removeprefix("connection failed: ")
        raise StartupError(f"Cannot reach the database: {reason}. Check {setting}.") from None


def check(connection: psycopg.Connection) -> None:
    available = connection.execute(
        "SELECT coalesce(installed_version, default_version) FROM pg_available_extensions WHERE name = 'vector'"
    ).fetchone()
    check_versions(connection.info.server_version // 10_000, available[0] if available else None)
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise StartupError(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")


def check_session(connection: psycopg.Connection) -> None:
    """Locks, LISTEN and prepared statements would fail now and then, and far from the cause."""
    if not pooler.shares_sessions(connection, connect_directly):
        return
    direct = environment.DIRECT_DATABASE_URL
    leading = direct.name if direct.read() else environment.DATABASE_URL.name
    raise StartupError(
        f"{leading} leads to a pooler in transaction mode. Set {direct.name} to the same database without the pooler."
    )


def check_pooler(direct: psycopg.Connection) -> None:
    """Where there are two URLs, they must lead to one database."""
    if not environment.DIRECT_DATABASE_URL.read():
        return
    identity = "SELECT current_database(), pg_postmaster_start_time()"
    with connect(environment.DATABASE_URL.read()) as pooled:
        try:
            is_same = pooled.execute(identity).fetchone() == direct.execute(identity).fetchone()
        except psycopg.Error as error:
            raise StartupError(f"The pooler fails: {first_line(str(error))}. Check DATABASE_URL.") from None
    if not is_same:
        raise StartupError(
            "DATABASE_URL and BRAIN_DIRECT_DATABASE_URL lead to different databases. Point both at the primary."
        )


def check_versions(postgres: int, pgvector: str | None) -> None:
    needed = "{}.{} or later".format(*OLDEST_PGVECTOR)
    if postgres < OLDEST_POSTGRES:
        raise StartupError(f"The database runs Postgres {postgres}, and Brainkeep needs {OLDEST_POSTGRES} or later.")
    if pgvector is None:
        raise StartupError(
            f"The database server lacks pgvector. Install {needed} there, or unset DATABASE_URL for the embedded one."
        )
    if tuple(map(int, re.findall(r"\d+", pgvector))) < OLDEST_PGVECTOR:
        raise StartupError(
            f"The database has pgvector {pgvector}. Install {needed}, then run: ALTER EXTENSION vector UPDATE"
        )


def install_pgvector(connection: psycopg.Connection) -> None:
    if connection.execute("SELECT 1 FROM pg_extension WHERE extname = 'vector'").fetchone():
        return
    try:
        connection.execute("CREATE EXTENSION vector")
    except psycopg.Error as error:
        raise StartupError(
            f"Cannot switch on pgvector ({first_line(str(error))}). "
            "Have a superuser run this in the database: CREATE EXTENSION vector"
        ) from None


def lift_time_limits(connection: psycopg.Connection) -> None:
    """A role's limits are meant for requests, and would end a backup or a restore half way."""
    connection.execute(
        "SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN"
        " ('statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')"
    )
