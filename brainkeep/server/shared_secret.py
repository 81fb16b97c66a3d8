"""Keeps processes with different secret keys off one database, where they would drop each other's tasks and sessions.

Each running process holds a shared advisory lock that is numbered after its key. Nothing is stored, so the key can be
changed by stopping them all.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from brainkeep.server import requirements
from brainkeep.server.console import StartupError, say
from config import environment

# The first halves of two-part lock numbers. They spell "bkey" and "bkin".
KEYS = int.from_bytes(b"bkey")
ENTRANCE = int.from_bytes(b"bkin")
CHECK_SECONDS = 5
# A check that a vanished machine never acknowledges ends after this long.
LOST_MILLISECONDS = 30_000
# So that Postgres lets go of the lock of a machine that has vanished within a minute, and never of an idle one's.
SESSION = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;"
    " SET idle_session_timeout = 0; SET application_name = 'brainkeep secret key'"
)
MISMATCH = (
    "Another process on this database runs with a different BRAIN_SECRET_KEY, and the two would drop each other's"
    " tasks and sessions. Give all of them the same one. To change it, stop them all first."
)


def differs(connection: psycopg.Connection) -> bool:
    """Whether a process that is running on this database has another key than ours."""
    others = connection.execute(
        """
        SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 2 AND classid = %s AND objid <> %s
        """,
        [KEYS, _fingerprint()],
    )
    return others.rowcount > 0


@contextmanager
def held() -> Iterator[None]:
    """Refuse to start beside a process with another key, and keep such a one from starting beside us."""
    connection = _enter(insist=False)
    done = threading.Event()
    threading.Thread(target=_keep, args=[connection, done], name="secret-key", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _enter(*, insist: bool) -> psycopg.Connection:
    connection = requirements.connect_directly(tcp_user_timeout=LOST_MILLISECONDS)
    try:
        connection.execute(SESSION)
        with connection.transaction():
            # Of two that start at once, the first wins.
            connection.execute("SELECT pg_advisory_xact_lock(%s, 0)", [ENTRANCE])
            if differs(connection):
                if not insist:
                    raise StartupError(MISMATCH)
                say(f"Warning: {MISMATCH}")
            connection.execute("SELECT pg_advisory_lock_shared(%s::int, %s::int)", [KEYS, _fingerprint()])
    except BaseException:
        connection.close()
        raise
    return connection


def _keep(connection: psycopg.Connection, done: threading.Event) -> None:
    """A restart of Postgres loses the lock. Whoever slipped in meanwhile is no reason to stop serving."""
    while not done.wait(CHECK_SECONDS):
        try:
            connection.execute("")
        except psycopg.Error:
            connection.close()
            with suppress(StartupError, psycopg.Error):
                connection = _enter(insist=True)
    connection.close()


def _fingerprint() -> int:
    """31 bits, which tell keys apart. Any role on the database's server can read them."""
    return int.from_bytes(hashlib.sha256(f"lock for {environment.SECRET_KEY.read()}".encode()).digest()[:4]) >> 1
