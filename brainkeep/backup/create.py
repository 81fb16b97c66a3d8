"""A backup: the database as it stood at one moment, while reads and writes go on."""

import secrets
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from brainkeep.backup import archive, credentials, pg_dump
from brainkeep.server import database, requirements, schema
from brainkeep.server.console import StartupError, first_line
from brainkeep.server.home import SECRET_BYTES
from brainkeep.server.postgres.cluster import Cluster
from config import environment
from core.release import VERSION


def back_up(path: Path) -> archive.Manifest:
    """Migrates nothing, so a backup that a new version takes before its first start still suits the old one."""
    home = environment.HOME.read()
    if not environment.DATABASE_URL.read() and not (cluster := Cluster(home)).data.exists():
        cluster.refuse_if_lost()
        raise StartupError(f"There is no database in {home} to back up. Check BRAIN_HOME, or set DATABASE_URL.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or archive.is_backup(path))):
        raise StartupError(f"{path} exists and is no Brainkeep backup, so it was left alone. Choose another name.")
    with database.opened() as embedded, requirements.connect_directly() as connection:
        program = pg_dump.find(connection.info.server_version // 10_000, home, embedded=bool(embedded))
        try:
            tables = _hold_still(connection)
            # Made for this file: the server's own secret key stays out of it.
            secret_key = secrets.token_urlsafe(SECRET_BYTES)
            cleaned = credentials.cleaned(connection, tables, secret_key)
            manifest = _describe(connection, tables, cleaned)
            # After a lost disk and a fresh start, a nightly backup must not put an empty database over the good one.
            if archive.database_created_at(path) not in (None, manifest.created_at):
                raise StartupError(
                    f"{path} is a backup of another database, so it was left alone. Choose another name."
                )
            names = [_qualified(connection, table) for table in tables]
            without_rows = [_qualified(connection, table) for table in cleaned.tables]
            rest = cleaned.as_sql(_value(connection, "SELECT quote_ident(current_schema())"))
            # A dump of tables has their triggers, but not the functions that those call.
            functions = "".join(f"{each};\n" for each in schema.functions(connection).values()).encode()
            snapshot = _value(connection, "SELECT pg_export_snapshot()")
            url = environment.direct_database_url()
            with closing(pg_dump.run(program, url, snapshot, names, without_rows)) as dump:
                archive.write(path, manifest, secret_key, chain([functions], dump, [rest]))
        except psycopg.Error as error:
            raise StartupError(f"No backup was written: {first_line(str(error))}.") from None
        except OSError as error:
            raise StartupError(f"Cannot write {path}: {error.strerror}.") from None
    return manifest


def _hold_still(connection: psycopg.Connection) -> list[str]:
    """Begin a snapshot between migrations, and keep the next ones off its tables. Writers do not notice."""
    requirements.lift_time_limits(connection)
    database.take_turn(connection)
    migrations = schema.applied(connection)
    schema.refuse_newer(migrations)
    if not migrations:
        raise StartupError("The database holds nothing of Brainkeep's to back up. Check DATABASE_URL.")
    tables = schema.tables(connection)
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    connection.execute(sql.SQL("LOCK {} IN ACCESS SHARE MODE").format(sql.SQL(", ").join(map(sql.Identifier, tables))))
    # Let go already, or no server could start until the backup is done.
    connection.execute("SELECT pg_advisory_unlock(%s)", [database.MIGRATION_LOCK])
    return tables


def _describe(connection: psycopg.Connection, tables: list[str], cleaned: credentials.Cleaned) -> archive.Manifest:
    of_pgvector = "FROM pg_extension WHERE extname = 'vector'"
    schemas = f"SELECT quote_ident(current_schema()) UNION SELECT extnamespace::regnamespace::text {of_pgvector}"
    has_models = "memories_embeddingmodel" in tables
    model = has_models and _value(connection, "SELECT max(name) FROM memories_embeddingmodel WHERE is_current")
    count = sql.SQL("SELECT count(*) FROM {}")
    rows = {table: _value(connection, count.format(sql.Identifier(table))) for table in tables}
    return archive.Manifest(
        brainkeep_version=VERSION,
        taken_at=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        created_at=_value(connection, "SELECT min(applied) FROM django_migrations").astimezone(UTC).isoformat(),
        postgres_version=connection.info.server_version // 10_000,
        pgvector_version=_value(connection, f"SELECT max(extversion) {of_pgvector}") or "",
        embedding_model=model or "",
        schemas=sorted(name for (name,) in connection.execute(schemas)),
        migrations=sorted(f"{app}.{name}" for app, name in schema.applied(connection)),
        rows=rows | {name: len(table.rows) for name, table in cleaned.tables.items()},
        lacks_llm_key=cleaned.had_llm_key,
    )


def _qualified(connection: psycopg.Connection, table: str) -> str:
    return sql.Identifier(_value(connection, "SELECT current_schema()"), table).as_string()


def _value(connection: psycopg.Connection, query: str | sql.Composed) -> Any:
    [(value,)] = connection.execute(query)
    return value
