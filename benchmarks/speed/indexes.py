"""Taking the big indexes away for a load, and making them again from their own definitions."""

import os

import psutil
from django.db import transaction

from core.database import execute, fetch

_TABLES = "('memories_memory'::regclass, 'memories_chunk'::regclass, 'memories_posting'::regclass)"
MOST_BUILD_MEGABYTES = 4_096


@transaction.atomic
def drop() -> None:
    """The definitions wait in a table, so that a build that was cut short loses none."""
    execute("CREATE TABLE IF NOT EXISTS benchmark_dropped (definition text)")
    found = fetch(
        f"""
        SELECT CASE WHEN c.oid IS NULL THEN 'DROP INDEX ' || indexrelid::regclass
                ELSE format('ALTER TABLE %I DROP CONSTRAINT %I', indrelid::regclass, conname) END,
            CASE WHEN c.oid IS NULL THEN pg_get_indexdef(indexrelid)
                ELSE format('ALTER TABLE %I ADD CONSTRAINT %I %s', indrelid::regclass, conname,
                    pg_get_constraintdef(c.oid)) END
        FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid AND contype IN ('p', 'u')
        WHERE indrelid IN {_TABLES}
            AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype = 'f')
        """
    )
    for removal, definition in found:
        execute("INSERT INTO benchmark_dropped VALUES (%s)", [definition])
        execute(removal)


def restore() -> None:
    megabytes = min(MOST_BUILD_MEGABYTES, psutil.virtual_memory().available // 2**20 // 3)
    for (definition,) in fetch("SELECT definition FROM benchmark_dropped"):
        with transaction.atomic():
            execute(f"SET LOCAL maintenance_work_mem = '{megabytes:d}MB'")
            execute(f"SET LOCAL max_parallel_maintenance_workers = {os.cpu_count() or 1:d}")
            execute(definition)
            execute("DELETE FROM benchmark_dropped WHERE definition = %s", [definition])
    execute("DROP TABLE benchmark_dropped")
