"""Import and export. Both stream, so a file's size does not matter."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from brain_client.decorators import operation
from brain_client.errors import InvalidRequestError
from brain_client.operations.general import accepted
from brain_client.plans import Plan, Request
from brain_client.resource import Resource, Runner, nothing
from brain_client.results import Job


class Transfer(Resource[Runner]):
    @operation
    def import_file(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        scope: str | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Plan[Job]:
        """Upload a file or a ZIP, whose format is detected. `wait` for the job to get the report.

        An export goes back to its original scopes unless a scope is set. `dry_run` reports the `destinations`.
        """
        fields = self._scoped({"format": format, "scope": scope, "dry_run": dry_run, **options})
        name = Path(path).name.encode(errors="replace").decode()
        with _file_errors("read", path), Path(path).open("rb") as file:
            if not file.seekable():
                raise InvalidRequestError(f"Cannot import {path}: it is a pipe. Save it to a file first.", code="file")
            send = Request("POST", "/imports", fields, {}, idempotency_key or str(uuid4()), upload=(name, file))
            return (yield from self._exchange(send, accepted))

    @operation
    def export(
        self,
        to: str | os.PathLike[str] | IO[bytes],
        *,
        scope: str | Sequence[str] | None = None,
        format: str | None = None,
    ) -> Plan[int]:
        """Save an export to a path or an open binary file, and return its size in bytes.

        A stream that breaks off is an UnreachableError. A path is then left as it was.
        """
        size = 0
        with _file_errors("write", to), _atomic_write(to) as file:

            def write(chunk: bytes) -> None:
                nonlocal size
                file.write(chunk)
                size += len(chunk)

            params = self._read_scoped({"scope": scope, "format": format})
            yield from self._exchange(Request("GET", "/export", params=params, download=write), nothing)
        return size


@contextmanager
def _atomic_write(to: str | os.PathLike[str] | IO[bytes]) -> Iterator[IO[bytes]]:
    if not isinstance(to, str | os.PathLike):
        yield to
    elif Path(to).exists() and not Path(to).is_file():
        # A pipe or a device is written to, never replaced.
        with Path(to).open("wb") as file:
            yield file
    else:
        path = Path(to).resolve()
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".export-", suffix=".part")
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)


@contextmanager
def _file_errors(verb: str, place: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InvalidRequestError(f"Cannot {verb} {place}: {error.strerror or error}.", code="file") from error
