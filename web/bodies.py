"""Request size limits. A body is buffered before it gets a thread, so that large and slow ones cost little."""

import asyncio
import io
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import IO, Any

from starlette.responses import JSONResponse

from core import limits
from core.errors import Problem, TooLarge, Unavailable

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]
# Takes the request's ASGI scope, and raises a Problem to refuse. It may block.
Admit = Callable[[Message], None]

# A larger body waits for its thread in a temporary file, so that many at once cannot fill the memory.
PIECE_BYTES = 2**18
# So does any body, once those in memory add up to this.
HELD_BYTES = 2**24

_LARGE_HEAD = f"The address and headers are larger than {limits.HEAD_BYTES // 1024} KiB. Send long text in a body."
_LARGE_BODY = f"The body is larger than {limits.BODY_BYTES // 2**20} MiB. Send it in several requests."
_LARGE_UPLOAD = f"The upload is larger than {limits.UPLOAD_BYTES // 2**20:,} MiB. Pack it as a ZIP, or split it."
_NO_ROOM = "The server's temporary folder has no room for this request."

_held_bytes = 0


def refusal(problem: Problem, status: int | None = None) -> Application:
    return JSONResponse(problem.as_json(), status or problem.status, problem.headers)


def limit_headers(inner: Application) -> Application:
    """uvicorn's own limit only stops headers that have not ended, so larger ones pass it if they arrive in one read."""

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        parts = [scope.get("raw_path") or b"", scope.get("query_string", b""), *chain(*scope.get("headers", ()))]
        is_large = scope["type"] == "http" and sum(map(len, parts)) > limits.HEAD_BYTES
        await (refusal(TooLarge(_LARGE_HEAD), 431) if is_large else inner)(scope, receive, send)

    return application


def with_whole_body(inner: Application, uploads: Mapping[str, Admit] | None = None) -> Application:
    """Refuse a body over the limit, and hand the rest on complete and with its length, chunked ones too.

    A POST to a path in `uploads` may be far larger once it is admitted.
    """

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        admit = (uploads or {}).get(scope["path"].removesuffix("/")) if scope["method"] == "POST" else None
        most, why = (limits.UPLOAD_BYTES, _LARGE_UPLOAD) if admit else (limits.BODY_BYTES, _LARGE_BODY)
        with ExitStack() as stack:
            try:
                if (stated := int(headers.get(b"content-length", 0))) > most:
                    raise TooLarge(why)
                if admit:
                    await asyncio.to_thread(admit, scope)
                fits = stated <= min(PIECE_BYTES, HELD_BYTES - _held_bytes) and b"transfer-encoding" not in headers
                body = stack.enter_context(_in_memory(stated) if fits else _temporary_file())
                is_whole = await _take_in(receive, body, most, why)
            except Problem as problem:
                await refusal(problem)(scope, receive, send)
                return
            if is_whole:
                size = body.tell()
                kept = [each for each in scope["headers"] if each[0] not in (b"content-length", b"transfer-encoding")]
                replay = _replay(body, size, receive)
                await inner({**scope, "headers": [*kept, (b"content-length", b"%d" % size)]}, replay, send)

    return application


async def read_all(receive: Receive) -> bytes:
    """For an application inside `with_whole_body`."""
    pieces = [await receive()]
    while pieces[-1]["more_body"]:
        pieces.append(await receive())
    return b"".join(piece["body"] for piece in pieces)


@contextmanager
def _in_memory(size: int) -> Iterator[IO[bytes]]:
    global _held_bytes
    _held_bytes += size
    try:
        yield io.BytesIO()
    finally:
        _held_bytes -= size


def _temporary_file() -> IO[bytes]:
    try:
        return tempfile.TemporaryFile(buffering=0)
    except OSError:
        raise Unavailable(_NO_ROOM) from None


async def _take_in(receive: Receive, body: IO[bytes], most: int, why: str) -> bool:
    """Whether the client stayed to its end."""
    size = 0
    while (message := await receive())["type"] != "http.disconnect":
        piece = message.get("body", b"")
        if (size := size + len(piece)) > most:
            raise TooLarge(why)
        try:
            while piece:
                piece = piece[body.write(piece) :]
        except OSError:
            raise Unavailable(_NO_ROOM) from None
        if not message.get("more_body"):
            return True
    return False


def _replay(body: IO[bytes], size: int, receive: Receive) -> Receive:
    body.seek(0)
    more = True

    async def replay() -> Message:
        nonlocal more
        if not more:
            return await receive()
        piece = body.read(PIECE_BYTES)
        more = body.tell() < size
        return {"type": "http.request", "body": piece, "more_body": more}

    return replay
