"""Upload storage: keeping an upload in Postgres, and reading it back as a seekable stream."""

import hashlib
import io
from functools import lru_cache
from typing import IO, Any

from django.db import connection

from accounts.jobs import OPEN_STATES
from core.errors import Conflict
from transfer.models import Upload, UploadChunk

CHUNK_BYTES = 2**20
CACHED_CHUNKS = 4


class UploadGoneError(Conflict):
    def __init__(self) -> None:
        super().__init__("The upload was erased with its scope, so the import has stopped.")


def fingerprint(file: IO[bytes]) -> str:
    file.seek(0)
    hashed = hashlib.sha256()
    while data := file.read(CHUNK_BYTES):
        hashed.update(data)
    return hashed.hexdigest()


def save_chunks(upload: Upload, file: IO[bytes]) -> None:
    file.seek(0)
    insert = "INSERT INTO transfer_uploadchunk (team_id, upload_id, position, data) VALUES (%s, %s, %s, %b)"
    # One cursor and no ORM, whose leftovers would hold each chunk several times over until the garbage is collected.
    with connection.prepared_cursor() as cursor:  # type: ignore[attr-defined]
        for position, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
            cursor.execute(insert, [upload.team_id, upload.pk, position, data])


def drop_abandoned() -> None:
    """Those of jobs that ended without a last slice, such as one whose key was revoked."""
    Upload.objects.exclude(job__state__in=OPEN_STATES).delete()


class StoredFile:
    """Opens streams over one upload, which share a few cached chunks."""

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.chunk = lru_cache(CACHED_CHUNKS)(self._fetch)
        self.last_read = 0

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Stream(self), 2**16)

    def _fetch(self, position: int) -> bytes:
        chunks = UploadChunk.objects.filter(upload=self.upload, position=position)
        if not (found := list(chunks.values_list("data", flat=True))):
            raise UploadGoneError
        return bytes(found[0])


class _Stream(io.RawIOBase):
    def __init__(self, file: StoredFile) -> None:
        self._file, self._at = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + (0, self._at, self._file.upload.size)[whence]
        if at < 0:
            raise OSError("Cannot seek before the start of the file.")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._file.upload.size:
            return 0
        position, start = divmod(self._at, CHUNK_BYTES)
        data = self._file.chunk(position)[start : start + len(buffer)]
        buffer[: len(data)] = data
        self._at = self._file.last_read = self._at + len(data)
        return len(data)
