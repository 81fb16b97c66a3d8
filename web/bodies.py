"""Taking in a request's body before it gets a thread, so that large and slow ones cost little."""

import asyncio
import io
import json
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from typing import IO, Any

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

_LARGE_BODY = f"The body is larger than {limits.BODY_BYTES // 2**20} MiB. Send it in several requests."
_LARGE_UPLOAD = f"The upload is larger than {limits.UPLOAD_BYTES // 2**20:,} MiB. Pack it as a ZIP, or split it."
_NO_ROOM = "The server's temporary folder has no room for this request."


def with_whole_body(inner: Application, uploads: Mapping[str, Admit] | None = None) -> Application:
    """Refuse a body over the limit, and hand the rest on complete and with its length, chunked ones too.

    A POST to a path in `uploads` may be far larger once it is admitted.
    """

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await inner(scope, receive, send)
            return
        headers = dict(scope["headers"])
        admit = (uploads or {}).get(scope["path"].removesuffix("/")) if scope["method"] == "POST" else None
        most, why = (limits.UPLOAD_BYTES, _LARGE_UPLOAD) if admit else (limits.BODY_BYTES, _LARGE_BODY)
        with ExitStack() as stack:
            try:
                if (stated := int(headers.get(b"content-length", 0))) > most:
                    raise TooLarge(why)
                if admit:
                    await asyncio.to_thread(admit, scope)
                is_small = stated <= PIECE_BYTES and b"transfer-encoding" not in headers
                body = stack.enter_context(io.BytesIO() if is_small else _temporary_file())
                is_whole = await _take_in(receive, body, most, why)
            except Problem as problem:
                await _refuse(send, problem)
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


async def _refuse(send: Send, problem: Problem) -> None:
    body = json.dumps(problem.as_json()).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    headers += [(name.lower().encode(), value.encode()) for name, value in problem.headers.items()]
    await send({"type": "http.response.start", "status": problem.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
