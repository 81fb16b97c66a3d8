"""Gets Django a database that is up, fit for use and migrated."""

import itertools
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import django
import psycopg
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import Error, connection, connections
from django.db.migrations.exceptions import MigrationSchemaMissing
from django.db.migrations.executor import MigrationExecutor

from brainkeep.server import home, requirements, schema
from brainkeep.server.console import StartupError, first_line, say
from brainkeep.server.postgres.embedded import EmbeddedPostgres
from config import environment

# Any number that nothing else uses as an advisory lock. This one spells "bkschema".
MIGRATION_LOCK = int.from_bytes(b"bkschema")
LOCK_POLL_SECONDS = 0.1
QUIET_TRIES = 50


@contextmanager
def opened() -> Iterator[EmbeddedPostgres | None]:
    """Put the secrets and the database's URL into the environment, where Django and child processes find them.

    A child that runs `brainkeep` itself therefore sees a database that somebody else keeps up. Yields the embedded
    Postgres, or None where the user brought their own.
    """
    folder = environment.HOME.read()
    if not environment.SECRET_KEY.read():
        os.environ[environment.SECRET_KEY.name] = home.secret(home.prepare(folder), "secret-key")
        # A key of its own, since older backups hold the secret key.
        if not environment.ENCRYPTION_KEY.read():
            os.environ[environment.ENCRYPTION_KEY.name] = home.secret(folder, "encryption-key")
    with ExitStack() as stack:
        embedded = None
        if not environment.DATABASE_URL.read():
            if environment.DIRECT_DATABASE_URL.read():
                raise StartupError("BRAIN_DIRECT_DATABASE_URL is set, and DATABASE_URL is not. Set that to the pooler.")
            embedded = stack.enter_context(EmbeddedPostgres(home.prepare(folder)))
            os.environ[environment.DATABASE_URL.name] = embedded.url
        with requirements.connect_directly() as probe:
            requirements.check_session(probe)
            requirements.check(probe)
        stack.callback(disconnect)
        yield embedded


def disconnect() -> None:
    if not settings.configured:
        return
    for each in connections.all(initialized_only=True):
        each.close()
        each.close_pool()  # type: ignore[attr-defined]


@contextmanager
def migration_lock() -> Iterator[psycopg.Connection]:
    """One process at a time changes the schema, on this machine or another. The lock ends with its connection."""
    with requirements.connect_directly() as holder:
        take_turn(holder)
        requirements.install_pgvector(holder)
        yield holder


def take_turn(holder: psycopg.Connection) -> None:
    """Wait for the migration lock."""
    try:
        # The lock would go with a session that a hosted Postgres ends for being idle, in the middle of a migration.
        holder.execute("SET idle_session_timeout = 0")
        for tries in itertools.count():
            # Asked for repeatedly: a statement that waited would hold up a migration's CREATE INDEX CONCURRENTLY.
            if holder.execute("SELECT pg_try_advisory_lock(%s)", [MIGRATION_LOCK]).fetchone() == (True,):
                return
            if tries == QUIET_TRIES:
                say("Waiting for another process that is migrating or restoring the database")
            time.sleep(LOCK_POLL_SECONDS)
    except psycopg.OperationalError as error:
        raise StartupError(f"Lost the database while waiting to migrate it: {first_line(str(error))}.") from None


def refuse_newer() -> None:
    with requirements.connect_directly() as probe:
        schema.refuse_newer(schema.applied(probe))


def migrate(*, for_serving: bool = False) -> None:
    """Only a server needs the pooler, so a command works while that is down."""
    django.setup()
    with migration_lock() as holder:
        if for_serving:
            requirements.check_pooler(holder)
        try:
            schema.refuse_newer(schema.applied(holder))
            if plan := pending_migrations():
                say(f"Applying {len(plan)} database migrations")
                call_command("migrate", interactive=False, verbosity=0)
            else:
                # A release may bring a schedule and no migration, and a start may have been killed just before this.
                emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
        except (Error, psycopg.Error, MigrationSchemaMissing) as error:
            raise StartupError(f"Could not migrate the database: {first_line(str(error))}.") from None


def pending_migrations() -> list[schema.Migration]:
    executor = MigrationExecutor(connection)
    return [(each.app_label, each.name) for each, _ in executor.migration_plan(executor.loader.graph.leaf_nodes())]
