"""Restore: a backup replaces the database in one transaction, so all of it does, or nothing changes."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psycopg
from django.conf import settings
from django.core.signing import BadSignature, Signer
from filelock import FileLock, Timeout
from psycopg import sql

from brainkeep.backup import archive
from brainkeep.backup.archive import PIECE_BYTES
from brainkeep.server import database, home, requirements, schema
from brainkeep.server.console import StartupError, first_line, say
from config import environment
from core.release import VERSION

_COPY = re.compile(rb'COPY "?(\w+)"? .*FROM stdin;\n')
_END_OF_ROWS = b"\\.\n"
# Comments, psql's own commands, a setting that Postgres 16 lacks, and the emptying of the search path.
_PASSED_OVER = (b"--", b"\\", b"SET transaction_timeout", b"SELECT pg_catalog.set_config('search_path'")

# The sessions of a server that has only just stopped take a moment to go.
LEAVING_SECONDS = 2
# Where these are empty, nobody has ever used the database.
SIGNS_OF_USE = ("accounts_team", "auth_user")
# A key that the replaced database knows to be revoked must not work again.
REVOKED_KEYS = "SELECT revoked_at, digest FROM accounts_key WHERE revoked_at IS NOT NULL"
REVOKE_AGAIN = "UPDATE accounts_key SET revoked_at = %s WHERE digest = %s AND revoked_at IS NULL"


def load(connection: psycopg.Connection, dump: IO[bytes], schemas: list[str]) -> dict[str, int]:
    """Returns how many rows each table got.

    Names lose their `schemas` on the way, since hosts differ in where they keep tables and pgvector.
    """
    qualifier = re.compile(rb"(?<![\w.])(?:%b)\." % b"|".join(re.escape(name.encode()) for name in schemas))
    rows: dict[str, int] = {}
    statements: list[bytes] = []
    with connection.cursor() as cursor:
        for line in dump:
            if line.startswith(_PASSED_OVER):
                continue
            line = qualifier.sub(b"", line)
            if not (table := _COPY.fullmatch(line)):
                statements.append(line)
                continue
            cursor.execute(b"".join(statements), prepare=False)
            statements.clear()
            with cursor.copy(line) as copy:
                for piece in _rows(dump):
                    copy.write(piece)
            rows[table[1].decode()] = cursor.rowcount
        cursor.execute(b"".join(statements), prepare=False)
    return rows


def _rows(dump: IO[bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for line in dump:
        if line == _END_OF_ROWS:
            break
        piece += line
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def restore_backup(path: Path, *, replace: bool) -> archive.Manifest:
    folder, given_key = environment.HOME.read(), environment.SECRET_KEY.read()
    with archive.read(path) as backup:
        if _release(backup.manifest.brainkeep_version) > _release(VERSION):
            raise _too_new(backup, f"this is {VERSION}")
        with _no_server_on(folder), database.opened():
            names = (name.partition(".") for name in backup.manifest.migrations)
            if strange := schema.unknown((app, name) for app, _, name in names):
                raise _too_new(backup, f"this one lacks its migrations {schema.listed(strange)}")
            # Only older backups hold sessions, which need the secret key that came with them.
            keeps_sessions = bool(backup.manifest.rows.get("django_session")) and given_key in ("", backup.secret_key)
            secret_key = backup.secret_key if keeps_sessions else environment.SECRET_KEY.read()
            with requirements.connect_directly() as connection:
                database.take_turn(connection)
                _put_in_place(connection, backup, replace=replace, secret_key=secret_key)
                if keeps_sessions and not given_key:
                    home.write_private(folder / "secret-key", backup.secret_key)
            try:
                database.migrate()
            except StartupError as error:
                raise StartupError(f"The backup is in place, as its own version left it. {error}") from None
    if not keeps_sessions:
        say("Passwords and keys work, but people must sign in again. `brainkeep signin` prints a link.")
    if not backup.manifest.rows.get("accounts_signinlink"):
        say("Sign-in links and invitations that had not been used must be made again.")
    if backup.manifest.lacks_llm_key:
        say("The LLM's key is not in the backup. Enter it again, under LLM settings in the admin.")
    if backup.manifest.rows.get("sso_provider") or backup.manifest.rows.get("mfa_authenticator"):
        say("Single sign-on and second factors work only with the encryption key of the server that made the backup.")
    _warn_of_model(backup.manifest.embedding_model)
    return backup.manifest


def _release(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:3]]


def _too_new(backup: archive.Backup, why: str) -> StartupError:
    made_by = backup.manifest.brainkeep_version
    return StartupError(f"{backup.path} is from a newer Brainkeep ({made_by}), and {why}. Upgrade Brainkeep first.")


@contextmanager
def _no_server_on(folder: Path) -> Iterator[None]:
    """With the server's own lock, so that none can start meanwhile either."""
    if environment.DATABASE_URL.read() and environment.SECRET_KEY.read():
        # The data folder has no part in this, and may not be writable.
        yield
        return
    try:
        held = FileLock(home.prepare(folder) / "server.lock", mode=0o600).acquire(blocking=False)
    except Timeout:
        raise StartupError(f"A server is running on {folder}. Stop it before restoring. Nothing was changed.") from None
    with held:
        yield


def _put_in_place(connection: psycopg.Connection, backup: archive.Backup, *, replace: bool, secret_key: str) -> None:
    try:
        requirements.lift_time_limits(connection)
        schema.refuse_foreign(schema.applied(connection))
        _refuse_in_use(connection)
        tables, functions = schema.tables(connection), schema.functions(connection)
        if not replace and _holds_data(connection, tables):
            raise StartupError(
                "The database already holds data. Restore into a new BRAIN_HOME or an empty database, "
                "or add --replace to discard all that is there."
            )
        say(f"Restoring the backup of {backup.manifest.taken_at}")
        with connection.transaction(), backup.dump() as dump:
            requirements.install_pgvector(connection)
            revoked = connection.execute(REVOKED_KEYS).fetchall() if "accounts_key" in tables else []
            if tables:
                connection.execute(sql.SQL("DROP TABLE {}").format(sql.SQL(", ").join(map(sql.Identifier, tables))))
            for signature in functions:
                connection.execute(sql.SQL("DROP FUNCTION {}").format(sql.SQL(signature)))
            rows = load(connection, dump, backup.manifest.schemas)
            for table, expected in backup.manifest.rows.items():
                if rows.get(table) != expected:
                    found = f"{table} has {rows.get(table, 'no')} rows of {expected}"
                    raise StartupError(f"{backup.path} is damaged ({found}). Nothing was changed.")
                # Without statistics, the first recalls would be planned as if the tables were empty.
                connection.execute(sql.SQL("ANALYZE {}").format(sql.Identifier(table)))
            if "accounts_key" in rows:
                connection.cursor().executemany(REVOKE_AGAIN, revoked)
            if "django_q_ormq" in rows:
                _ready_tasks(connection, backup.secret_key, secret_key)
    except psycopg.Error as error:
        raise StartupError(f"Could not restore: {first_line(str(error))}. Nothing was changed.") from None


def _refuse_in_use(connection: psycopg.Connection) -> None:
    """A server on another machine holds no lock here, but it always has connections."""
    others = """
        SELECT DISTINCT coalesce(nullif(application_name, ''), 'a program with no name') FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND (starts_with(application_name, 'brainkeep') OR usename = current_user AND backend_type = 'client backend')
        ORDER BY 1
    """
    deadline = time.monotonic() + LEAVING_SECONDS
    while names := [name for (name,) in connection.execute(others)]:
        if time.monotonic() > deadline:
            raise StartupError(
                f"The database is in use by: {', '.join(names)}. "
                "Stop every server, worker and pooler on it before restoring. Nothing was changed."
            )
        time.sleep(0.1)


def _holds_data(connection: psycopg.Connection, tables: list[str]) -> bool:
    if not set(SIGNS_OF_USE) <= set(tables):
        return bool(tables)
    any_row = sql.SQL("SELECT 1 FROM {} LIMIT 1")
    return any(connection.execute(any_row.format(sql.Identifier(table))).fetchone() for table in SIGNS_OF_USE)


def _ready_tasks(connection: psycopg.Connection, old_key: str, new_key: str) -> None:
    """Free the tasks that a worker had in hand, and sign all with this server's key, or its worker would drop them."""
    connection.execute("UPDATE django_q_ormq SET lock = least(lock, now())")
    if old_key == new_key:
        return
    old, new = (Signer(key=key, salt=str(settings.Q_CLUSTER["name"]), fallback_keys=[]) for key in (old_key, new_key))
    for task_id, payload in connection.execute("SELECT id, payload FROM django_q_ormq").fetchall():
        with suppress(BadSignature):
            signed = new.sign(old.unsign(payload))
            connection.execute("UPDATE django_q_ormq SET payload = %s WHERE id = %s", [signed, task_id])


def _warn_of_model(name: str) -> None:
    wanted = environment.EMBEDDING_MODEL.read()
    if name and wanted and wanted != name:
        say(f"The vectors are of {name}, but BRAIN_EMBEDDING_MODEL is {wanted}: the server will embed all again.")
    elif name.startswith(("/", ".", "~")) and not Path(name).expanduser().is_dir():
        say(f"The vectors are of the model in {name}, which is not here. Without it, recall uses keywords alone.")
