"""Ways to damage a file: its bytes, its lines, or one value with the syntax left sound."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from random import Random
from typing import Any

TIMES = [
    *("0001-01-01", "0002-01-01T00:00:00+23:59", "9998-12-31T23:59:59-23:59", "9999-12-31", "0002-01-01", "1970-01-01"),
    *("2026-02-30", "2026-03-29 02:30", "03/04/2026", "24:00", "1 Jan 99999999999", "March 1e400", "2026-W53-7"),
]
VALUES: list[Any] = [
    *(None, True, False, 0, -1, 1, 0.5, 2**31, 2**63, -(2**63), 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "\x00", "a\x00b", "\ud83d", "\u202e", "²", "٣", "İß", "ﷺ" * 400, "%_\\", "../x", "*", "shared", "1e999"),
    *("x" * 600, "😀" * 1_100, "word " * 5_000, "[]", "{}", "[" * 2_000, "9" * 5_000, "..."),
    *([], {}, [[]], [None], [{}], ["a"] * 300, {"": {"\x00": None}}, json.loads("[" * 60 + "]" * 60)),
    *TIMES,
]
_PIECES = [
    *(bytes([byte]) for byte in b"\0\r\n\t \"',;|\\{}[]()#*-_`~:.=0a\x1a\x1f\x80\xff"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"\\ud83d", b"\\u0000", b"NaN", b"1e999", b"```", b"---\n", b"# ", b"1. ", b'\\"'),
    *(b"sep=", b"\n\n", b" \n", b"- ", "\u2028".encode(), "\u0301".encode(), "\u0323\u0301".encode(), "\xa0".encode()),
]
# Long enough for time that grows with the square of the length to show.
PUMPED_BYTES = 60_000


def damaged(data: bytes, random: Random) -> bytes:
    if random.random() < 0.55:
        with suppress(ValueError):
            return _with_other_cells(data, random) if data.startswith(b"SQLite") else _with_other_values(data, random)
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        data = with_other_bytes(data, random)
    return data


def with_other_bytes(data: bytes, random: Random) -> bytes:
    at = random.randrange(len(data) + 1)
    before, after, lines = data[:at], data[at:], data.splitlines(keepends=True) or [b""]
    piece, line = random.choice(_PIECES), random.randrange(len(lines))
    match random.randrange(20):
        case 0:
            return before
        case 1 | 2:
            return before + after[random.randint(1, 20) :]
        case 3 | 4:
            return b"".join([*lines[:line], random.choice([b"", *lines]), *lines[line + random.randrange(2) :]])
        case 5:
            return b"".join([*lines[:line], piece * random.choice((1, 3, PUMPED_BYTES // len(piece))), *lines[line:]])
        case 6:
            unit = random.choice((piece, piece + random.choice(_PIECES), after[: random.randint(1, 6)] or piece))
            return before + unit * (PUMPED_BYTES // len(unit)) + after
        case 7:
            return data.decode(errors="replace").encode(random.choice(("utf-16", "utf-16-be", "cp1252")), "replace")
        case 8 | 9 | 10:
            return before + str(random.choice(VALUES)).encode(errors="replace") + after[random.randrange(12) :]
        case 11 | 12 | 13 | 14:
            return before + random.randbytes(1) + after[1:]
        case _:
            return before + piece + after


def _with_other_values(data: bytes, random: Random) -> bytes:
    """Raises ValueError where it is no JSON."""
    try:
        documents = [json.loads(data)]
    except ValueError:
        documents = [json.loads(line) for line in data.splitlines()]
    places = list(_places(documents))
    for holder, name in random.sample(places, random.choice((1, 1, 2, 3))):
        other, its_name = random.choice(places)
        # A value from elsewhere in the file makes repeated ids, loops and times out of order.
        alike = [each[key] for each, key in places if key == name and isinstance(each, dict)] or [None]
        value = random.choice((*random.choices(VALUES, k=3), other[its_name], random.choice(alike), [holder[name]]))
        holder[name] = json.loads(json.dumps(value))
    return "\n".join(map(json.dumps, documents)).encode()


def _places(holder: Any) -> Iterator[tuple[Any, Any]]:
    for name in holder if isinstance(holder, dict) else range(len(holder)) if isinstance(holder, list) else ():
        yield holder, name
        yield from _places(holder[name])


def _with_other_cells(data: bytes, random: Random) -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        connection.deserialize(data)
        connection.execute("PRAGMA secure_delete = ON")
        columns = connection.execute("SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c")
        for table, column in random.sample(columns.fetchall(), random.choice((1, 2, 4))):
            value = random.choice([*VALUES, b"\xff\x00"])
            change = f'UPDATE {table} SET "{column}" = ? WHERE rowid <= {random.randint(1, 2)}'
            try:
                connection.execute(change, [value])
            except (sqlite3.Error, OverflowError, UnicodeError):
                connection.execute(change, [json.dumps(value)])
        return connection.serialize()
