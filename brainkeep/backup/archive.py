"""The backup file: a ZIP of a manifest, a plain SQL dump and the key that signs its queued tasks."""

import hashlib
import io
import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import MISSING, asdict, dataclass, fields
from pathlib import Path
from typing import IO, Any, get_args, get_origin

from brainkeep.server.console import StartupError, first_line

FORMAT = "brainkeep-backup"
FORMAT_VERSION = 1
MANIFEST, DUMP, SECRET_KEY = "manifest.json", "database.sql", "secret-key"
PIECE_BYTES = 2**20
# Vectors hardly shrink further at higher levels, which take several times as long.
COMPRESSION_LEVEL = 1
ZIP_START = b"PK\x03\x04"
# By their first bytes: what else people keep as a backup, and what to do with it.
LOOKALIKES = {
    b'{"format": "brainkeep",': "It is an export: load it with `brain import`.",
    b"PGDMP": "It is a Postgres dump: load it with pg_restore.",
    b"--\n-- PostgreSQL": "It is a Postgres dump: load it with psql.",
    b"\x1f\x8b": "It is compressed with gzip: unpack it first.",
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Manifest:
    brainkeep_version: str
    taken_at: str
    # When its first migration ran. A restore keeps that, so it tells one database from another.
    created_at: str
    postgres_version: int
    pgvector_version: str
    embedding_model: str
    # Those of the tables and of pgvector, quoted as the dump writes them.
    schemas: list[str]
    migrations: list[str]
    rows: dict[str, int]
    # The server had one stored.
    lacks_llm_key: bool = False


@dataclass(frozen=True)
class Backup:
    """An open file that has been read through once, and found whole."""

    path: Path
    manifest: Manifest
    secret_key: str
    _archive: zipfile.ZipFile

    def dump(self) -> IO[bytes]:
        return io.BufferedReader(self._archive.open(DUMP), PIECE_BYTES)  # type: ignore[type-var]


def write(path: Path, manifest: Manifest, secret_key: str, dump: Iterable[bytes]) -> None:
    """Written aside and then moved, so that a failure leaves an earlier backup of this name as it was."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:100]}.", suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION_LEVEL) as archive:
                digests = {
                    DUMP: _add(archive, DUMP, dump),
                    SECRET_KEY: _add(archive, SECRET_KEY, [secret_key.encode()]),
                }
                notes = {"format": FORMAT, "version": FORMAT_VERSION, **asdict(manifest), "sha256": digests}
                _add(archive, MANIFEST, [json.dumps(notes, indent=2).encode()])
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return DUMP in archive.namelist()
    except zipfile.BadZipFile:
        return False


def database_created_at(path: Path) -> str | None:
    """Of the database in an earlier backup, or None if the file cannot tell."""
    with suppress(*_DAMAGE, KeyError, TypeError), zipfile.ZipFile(path) as archive:
        return json.loads(_read_small(archive, MANIFEST))["created_at"]
    return None


@contextmanager
def read(path: Path) -> Iterator[Backup]:
    with path.open("rb") as file:
        if not file.seekable():
            raise StartupError(f"{path} is a pipe, and a backup is read twice. Save it as a file first.")
        start = file.read(100)
        if not start.startswith(ZIP_START):
            advice = next((text for mark, text in LOOKALIKES.items() if start.startswith(mark)), "")
            raise _foreign(path, advice if start else "It is empty.")
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE:
            raise StartupError(f"{path} is cut off, or its end is damaged. Copy it again, or use another.") from None
        with archive:
            try:
                backup = _checked(path, archive)
            except _DAMAGE as error:
                reason = first_line(str(error)) or "it ends too early"
                raise StartupError(f"{path} is damaged ({reason}). Copy it again, or use another.") from None
            yield backup


def _add(archive: zipfile.ZipFile, name: str, pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as member:
        for piece in pieces:
            member.write(piece)
            digest.update(piece)
    return digest.hexdigest()


def _checked(path: Path, archive: zipfile.ZipFile) -> Backup:
    names = archive.namelist()
    if MANIFEST not in names:
        if DUMP in names and SECRET_KEY in names:
            raise ValueError(f"it lacks {MANIFEST}")
        raise _foreign(path, f"It is a ZIP with no {MANIFEST} at its top.")
    try:
        notes = json.loads(_read_small(archive, MANIFEST))
    except json.JSONDecodeError as error:
        raise ValueError(f"{MANIFEST} is not JSON at line {error.lineno}") from None
    if not isinstance(notes, dict) or notes.get("format") != FORMAT:
        raise _foreign(path, f"Its {MANIFEST} is another program's.")
    if _field(notes, "version", int) > FORMAT_VERSION:
        raise StartupError(
            f"{path} is from a newer Brainkeep ({notes.get('brainkeep_version')}): it has format {notes['version']}, "
            f"and this one reads up to {FORMAT_VERSION}. Upgrade Brainkeep first."
        )
    given = [each for each in fields(Manifest) if each.name in notes or each.default is MISSING]
    manifest = Manifest(**{each.name: _field(notes, each.name, each.type) for each in given})
    digests = _field(notes, "sha256", dict[str, str])
    for name in (DUMP, SECRET_KEY):
        if name not in names:
            raise ValueError(f"it lacks {name}")
        with archive.open(name) as member:
            if hashlib.file_digest(member, "sha256").hexdigest() != digests.get(name):  # type: ignore[arg-type]
                raise ValueError(f"{name} has changed since the backup was taken")
    return Backup(path, manifest, _read_small(archive, SECRET_KEY).decode(), archive)


def _field(notes: dict[str, Any], name: str, kind: Any) -> Any:
    value = notes.get(name)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    if not isinstance(value, get_origin(kind) or kind) or not all(isinstance(i, get_args(kind)[-1]) for i in items):
        raise ValueError(f"{MANIFEST} has no usable {name!r}")
    return value


def _read_small(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        if len(content := member.read(PIECE_BYTES)) == PIECE_BYTES:
            raise ValueError(f"{name} is far too large")
    return content


def _foreign(path: Path, advice: str) -> StartupError:
    return StartupError(f"{path} is not a Brainkeep backup. {advice}".strip())
