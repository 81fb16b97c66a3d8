"""The check runner. Checks run in order; one that cannot run says so, and the others go on."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import django
import psycopg
from django.db import transaction
from django.utils.module_loading import import_string

from brainkeep.doctor import database as postgres
from brainkeep.doctor import settings
from brainkeep.doctor.findings import Finding, Status, failure
from brainkeep.server import database, requirements
from brainkeep.server.console import StartupError, first_line
from brainkeep.server.postgres.cluster import Cluster
from brainkeep.server.postgres.embedded import EmbeddedPostgres
from config import environment
from core.database import execute

Result = tuple[str, Finding]

# These import models, which Django can load only once the database's URL is known.
OF_TABLES = {
    "model": "model.loads",
    "vectors": "model.matches_vectors",
    "languages": "model.languages",
    "judge": "model.judge",
    "backlog": "model.backlog",
    "llm key": "llm.key",
    "worker": "background.worker",
    "schedules": "background.schedules",
    "jobs": "background.jobs",
    "tasks": "background.tasks",
}
OF_POSTGRES = ("disk", "database", "versions", "connections", "pooler", "replicas")
CHECKS = ("settings", *OF_POSTGRES, "secret key", "migrations", *OF_TABLES)
# A table that a migration has locked must not keep the doctor waiting.
PATIENCE = "statement_timeout = '15s'"


def examine() -> Iterator[Result]:
    done, obstacle = set(), ""
    for name, finding in _run_checks():
        done.add(name)
        obstacle = name
        yield name, finding
    for name in CHECKS:
        if name not in done:
            yield name, Finding(Status.SKIPPED, f"Mend {obstacle!r} first.")


def _run_checks() -> Iterator[Result]:
    """Ends early after a failure that the remaining checks could not get past."""
    bad = settings.set_aside_bad()
    yield from (("settings", finding) for finding in settings.check(bad))
    is_embedded = not environment.DATABASE_URL.read()
    # The defaults would lead to another database than the one that was meant.
    if environment.DATABASE_URL.name in bad or (is_embedded and environment.HOME.name in bad):
        return
    cluster = Cluster(environment.HOME.read())
    if is_embedded and os.access(cluster.data, os.F_OK):
        yield "disk", _tried(partial(postgres.room, cluster.data))
    with ExitStack() as stack:
        try:
            connection = _connect(stack, cluster if is_embedded else None)
        except (StartupError, OSError, psycopg.Error) as error:
            yield "database", _as_failure(error)
            return
        if not is_embedded:
            yield "disk", _tried(partial(postgres.size, connection))
        yield "database", _tried(partial(postgres.reachable, connection))
        yield "versions", _tried(partial(postgres.versions, connection))
        yield "connections", _tried(partial(postgres.connections, connection))
        yield "pooler", _tried(partial(postgres.pooler, connection))
        yield "replicas", _tried(partial(postgres.replicas, connection))
        if _find_secret_key():
            yield "secret key", _tried(partial(postgres.secret_key, connection))
        else:
            yield "secret key", Finding(Status.SKIPPED, "There is none here: no BRAIN_SECRET_KEY, and no first start.")
        django.setup()
        stack.callback(database.disconnect)
        yield "migrations", (migrated := _tried(partial(_reading, partial(postgres.migrations, connection))))
        if migrated.status is Status.OK:
            for name, check in OF_TABLES.items():
                yield name, _tried(partial(_reading, import_string(f"brainkeep.doctor.{check}")))


def _connect(stack: ExitStack, cluster: Cluster | None) -> psycopg.Connection:
    """As `database.opened`, but it creates nothing that is missing."""
    if cluster:
        cluster.refuse_if_lost()
        if not cluster.data.exists():
            raise StartupError(f"There is no database in {cluster.home}. Start `brainkeep serve`, or check BRAIN_HOME.")
        if not cluster.password_file.exists():
            raise StartupError(f"{cluster.password_file} is missing. Restart the server, which sets a new password.")
        os.environ[environment.DATABASE_URL.name] = stack.enter_context(EmbeddedPostgres(cluster.home)).url
    connection = stack.enter_context(requirements.connect_directly())
    # Before any SET, which a pooler would pass on to its other clients.
    requirements.check_session(connection)
    connection.execute(f"SET {PATIENCE}")
    return connection


def _find_secret_key() -> bool:
    """Whether there is one. Django gets a key in any case, since it insists."""
    if environment.SECRET_KEY.read():
        return True
    key = _kept("secret-key")
    os.environ[environment.SECRET_KEY.name] = key or secrets.token_urlsafe()
    os.environ[environment.ENCRYPTION_KEY.name] = environment.ENCRYPTION_KEY.read() or _kept("encryption-key")
    return bool(key)


def _kept(name: str) -> str:
    path = environment.HOME.read() / name
    return path.read_text(errors="replace").strip() if os.access(path, os.R_OK) and path.is_file() else ""


def _reading(check: Callable[[], Finding]) -> Finding:
    with transaction.atomic():
        execute(f"SET TRANSACTION READ ONLY; SET LOCAL {PATIENCE}")
        return check()


def _tried(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except Exception as error:  # Whatever is broken, the other checks are still wanted.
        return _as_failure(error)


def _as_failure(error: Exception) -> Finding:
    if isinstance(error, StartupError):
        # Its last sentence says what to do.
        message, _, hint = str(error).rpartition(". ")
        return failure(f"{message}.", hint) if message else failure(hint, "The server's log may say more.")
    if isinstance(error, OSError) and error.filename:
        return failure(f"Cannot use {error.filename}: {error.strerror}.", "Run this as the user who runs the server.")
    return failure(f"The check broke off: {first_line(str(error)) or type(error).__name__}.", "See Postgres's log.")
