"""Schema checks: what a database holds of Brainkeep, and whether this version may use it."""

from collections.abc import Iterable

import django
import psycopg
from django.db.migrations.loader import MigrationLoader

from brainkeep.server.console import StartupError
from core.release import VERSION

Migration = tuple[str, str]

NAMED_AT_MOST = 3


def applied(connection: psycopg.Connection) -> set[Migration]:
    if connection.execute("SELECT to_regclass('django_migrations')").fetchone() == (None,):
        return set()
    return set(connection.execute("SELECT app, name FROM django_migrations"))


def tables(connection: psycopg.Connection) -> list[str]:
    """Brainkeep's tables, whichever version made them. Any others in the database are not ours to touch."""
    prefixes = _prefixes(connection)
    rows = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1")
    return [name for (name,) in rows if name.startswith(("django_", *prefixes))]


def functions(connection: psycopg.Connection) -> dict[str, str]:
    """Likewise its functions, whose names begin with their app's: each one's signature and definition."""
    rows = connection.execute(
        "SELECT oid::regprocedure::text, pg_get_functiondef(oid) FROM pg_proc"
        " WHERE pronamespace = quote_ident(current_schema())::regnamespace AND prokind = 'f' AND proname ^@ ANY(%s)"
        " AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e') ORDER BY 1",
        [_prefixes(connection)],
    )
    return dict(rows.fetchall())


def _prefixes(connection: psycopg.Connection) -> list[str]:
    return list({f"{app}_" for app, _ in applied(connection)})


def unknown(migrations: Iterable[Migration]) -> list[Migration]:
    django.setup()
    shipped = MigrationLoader(None).disk_migrations
    # A squashed migration stands for those that it replaces, also once their files are gone.
    replaced = {(app, name) for migration in shipped.values() for app, name in migration.replaces}
    return sorted(set(migrations) - shipped.keys() - replaced)


def listed(migrations: list[Migration]) -> str:
    names = ", ".join(f"{app}.{name}" for app, name in migrations[:NAMED_AT_MOST])
    return names + (f" and {len(migrations) - NAMED_AT_MOST} more" if len(migrations) > NAMED_AT_MOST else "")


def refuse_foreign(migrations: set[Migration]) -> None:
    if not any(app == "memories" for app, _ in migrations) and (strange := unknown(migrations)):
        raise StartupError(
            f"The database belongs to another Django project (it has {listed(strange)}). Give Brainkeep one of its own."
        )


def refuse_newer(migrations: set[Migration]) -> None:
    """Old code on a new schema would fail at random, or write rows that the new version cannot use."""
    if strange := unknown(migrations):
        refuse_foreign(migrations)
        raise StartupError(
            f"The database was upgraded by a newer Brainkeep than this one ({VERSION}): it has "
            f"{listed(strange)}. Run the newer version, or go back with `brainkeep restore --replace OLDER_BACKUP`."
        )
