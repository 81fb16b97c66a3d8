"""Safe reading of an untrusted SQLite file: a copy is opened, and only its plain tables are read."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from core.errors import Invalid
from transfer.importer.records import Source

MAGIC = b"SQLite format 3\x00"
VALUE_BYTES = 16 * 1024 * 1024
# For finding one row. The time between rows belongs to whoever takes them.
ROW_SECONDS = 20.0

Row = dict[str, Any]


class Database:
    def __init__(self, connection: sqlite3.Connection, size: int) -> None:
        self._connection, self._size = connection, size
        self._wind_up()
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, VALUE_BYTES)
        connection.set_progress_handler(lambda: time.monotonic() > self._deadline, 10_000)
        for pragma in ("trusted_schema = OFF", "query_only = ON", "cell_size_check = ON", "mmap_size = 0"):
            connection.execute(f"PRAGMA {pragma}")
        # A view or a virtual table would run what the file's author wrote.
        listed = connection.execute("PRAGMA main.table_list").fetchall()
        self.tables = {name.lower() for _, name, kind, *_ in listed if kind == "table"}

    def columns(self, table: str) -> list[str]:
        """Without generated columns, which are expressions too."""
        if table not in self.tables:
            return []
        self._wind_up()
        found = self._connection.execute("SELECT name FROM pragma_table_xinfo(?) WHERE hidden = 0", [table])
        return [name.lower() for (name,) in found]

    def rows(self, table: str, *wanted: str) -> Iterator[Row]:
        """With those of the wanted columns that the table has. Raises sqlite3.Error where the file is damaged."""
        present = self.columns(table)
        if not (names := [name for name in wanted if name in present]):
            return
        quoted = ", ".join(f'"{name}"' for name in names)
        cursor = self._connection.execute(f'SELECT {quoted} FROM "{table}" NOT INDEXED')
        # Pages that point at each other can make a small file yield rows without end.
        for _ in range(self._size):
            self._wind_up()
            if (row := cursor.fetchone()) is None:
                return
            yield dict(zip(names, row, strict=True))
        raise sqlite3.DatabaseError

    def _wind_up(self) -> None:
        self._deadline = time.monotonic() + ROW_SECONDS


@contextmanager
def opened(source: Source) -> Iterator[Database]:
    with tempfile.TemporaryDirectory(prefix="brainkeep-import-") as folder:
        path, size = Path(folder, "copy.db"), 0
        for suffix, part in (("", source), ("-wal", source.sibling(source.name + "-wal"))):
            if part:
                with part.open() as stream, Path(f"{path}{suffix}").open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
                    size += copy.tell()
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            try:
                database = Database(connection, size)
            except (sqlite3.Error, UnicodeError):
                raise Invalid("This is not a SQLite database, or it is damaged. Copy it again.") from None
            yield database
