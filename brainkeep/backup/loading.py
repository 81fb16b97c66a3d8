"""Loading a plain dump within the caller's transaction, which psql and pg_restore could not share."""

import re
from collections.abc import Iterator
from typing import IO

import psycopg

from brainkeep.backup.archive import PIECE_BYTES

_COPY = re.compile(rb'COPY "?(\w+)"? .*FROM stdin;\n')
_END_OF_ROWS = b"\\.\n"
# Comments, psql's own commands, a setting that Postgres 16 lacks, and the emptying of the search path.
_PASSED_OVER = (b"--", b"\\", b"SET transaction_timeout", b"SELECT pg_catalog.set_config('search_path'")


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
