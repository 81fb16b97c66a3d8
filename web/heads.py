"""uvicorn's HTTP protocol, with a limit on a request's address and headers. Its own keeps any amount in memory."""

import json

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from core import limits
from core.errors import TooLarge

_WHY = f"The address and headers are larger than {limits.HEAD_BYTES // 1024} KiB. Send long text in a body."
_BODY = json.dumps(TooLarge(_WHY).as_json()).encode()
_REFUSAL = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n"
    b"content-type: application/json\r\ncontent-length: %d\r\n\r\n%s"
) % (len(_BODY), _BODY)


class LimitedHead(HttpToolsProtocol):
    # Since the parser last handed anything on. So the trailers of a chunked body are held to the limit too.
    _held_bytes = 0

    def data_received(self, data: bytes) -> None:
        self._held_bytes += len(data)
        super().data_received(data)
        if self._held_bytes > limits.HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(_WHY)

    def on_headers_complete(self) -> None:
        self._held_bytes = len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
        if self._held_bytes > limits.HEAD_BYTES:
            raise TooLarge(_WHY)  # The parser stops, and uvicorn calls `send_400_response`.
        self._held_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        if self._held_bytes > limits.HEAD_BYTES:
            self.transport.write(_REFUSAL)
            self.transport.close()
        else:
            super().send_400_response(msg)
