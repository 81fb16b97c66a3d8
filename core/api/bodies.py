"""Taking in a request's body before it gets a thread, so that large and slow ones cost little."""

import asyncio
import io
import json
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from typing import IO, Any

from core import limits
from core.errors import Problem, TooLarge, Unavailable

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]
# Takes the request's ASGI scope, and raises a Problem to refuse. It may block.
Admit = Callable[[Message], None]

UPLOAD_PIECE_BYTES = 2**18

_LARGE_BODY = f"The body is larger than {limits.BODY_BYTES // 2**20} MiB. Send it in several requests."
_LARGE_UPLOAD = f"The upload is larger than {limits.UPLOAD_BYTES // 2**20:,} MiB. Pack it as a ZIP, or split it."


def with_whole_body(inner: Application, uploads: Mapping[str, Admit] | None = None) -> Application:
    """Refuse a body over the limit, and hand the rest on complete and with its length, chunked ones too.

    A POST to a path in `uploads` may be far larger once it is admitted, and passes through a temporary file.
    """

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await inner(scope, receive, send)
            return
        headers = dict(scope["headers"])
        admit = (uploads or {}).get(scope["path"].removesuffix("/")) if scope["method"] == "POST" else None
        most, why = (limits.UPLOAD_BYTES, _LARGE_UPLOAD) if admit else (limits.BODY_BYTES, _LARGE_BODY)
        with tempfile.TemporaryFile(buffering=0) if admit else io.BytesIO() as body:
            try:
                if int(headers.get(b"content-length", 0)) > most:
                    raise TooLarge(why)
                if admit:
                    await asyncio.to_thread(admit, scope)
                is_whole = await _take_in(receive, body, most, why)
            except Problem as problem:
                await _refuse(send, problem)
                return
            if is_whole:
                size = body.tell()
                kept = [each for each in scope["headers"] if each[0] not in (b"content-length", b"transfer-encoding")]
                replay = _replay(body, size, UPLOAD_PIECE_BYTES if admit else size, receive)
                await inner({**scope, "headers": [*kept, (b"content-length", b"%d" % size)]}, replay, send)

    return application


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
            raise Unavailable("The server's temporary folder has no room for this upload.") from None
        if not message.get("more_body"):
            return True
    return False


def _replay(body: IO[bytes], size: int, piece_bytes: int, receive: Receive) -> Receive:
    body.seek(0)
    more = True

    async def replay() -> Message:
        nonlocal more
        if not more:
            return await receive()
        piece = body.read(piece_bytes)
        more = body.tell() < size
        return {"type": "http.request", "body": piece, "more_body": more}

    return replay


async def _refuse(send: Send, problem: Problem) -> None:
    body = json.dumps(problem.as_json()).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if problem.status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": problem.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
