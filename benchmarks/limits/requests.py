"""A case for each limit on a request as such: its head, its body, and how often it may come."""

import json
from itertools import repeat

from benchmarks.limits.sender import Case, Send, Sender
from core import limits

MEBIBYTE = 2**20


def cases(to: Sender) -> list[Case]:
    def padded(size: int, fields: bytes = b'"query":"boiler"') -> bytes:
        return (b"{" + fields).ljust(size - 1) + b"}"

    def values(count: int) -> Send:
        """Spread over memories, since each has only so much metadata."""
        if count > limits.JSON_VALUES:
            return to.raw("/memories", b"[" + b"0," * (count - 2) + b"0]")
        notes = [to.note(metadata={"a": [0] * 9_990}) for _ in range(count // 10_000)]
        return to.post("/memories/batch", memories=notes)

    def nested(depth: int) -> Send:
        return to.raw("/recall", b'{"metadata":{"a":%s0%s}}' % (b"[" * (depth - 2), b"]" * (depth - 2)))

    def escapes(size: int) -> bytes:
        return (b"a=" + b"%41" * (size // 3))[:size].ljust(size, b"a")

    def wrong_password(username: str, address: str) -> Send:
        return to.form(to.stranger, "/sign-in", f"username={username}&password=wrong".encode(), address)

    tried = {"names": 0, "addresses": 0}

    def after_tries(kind: str, count: int) -> Send:
        def next_try() -> Send:
            tried[kind] += 1
            # The addresses are only named in a header, as a proxy on this machine would.
            return wrong_password("one", "127.0.0.2") if kind == "names" else wrong_password(to.name(), "127.0.0.3")

        while tried[kind] < count - 1:
            next_try()()
        return next_try()

    def faulty(count: int) -> Send:
        return to.post("/memories/batch", memories=[to.note(tags=[None] * limits.TAGS)] * count)

    def unknown(count: int) -> Send:
        return to.post("/memories/batch", memories=[{to.name(): 0 for _ in range(400)}] * count)

    def long_content(size: int) -> Send:
        return to.tool("remember", json.dumps({"content": to.text(size), "type": "world"}).encode())

    most = limits.BODY_BYTES
    return [
        Case("HEAD_BYTES", "one header", lambda n: to.head("GET /healthz", b"A: " + b"x" * n), 10**8, 60_000),
        Case("HEAD_BYTES", "many headers", lambda n: to.head("GET /healthz", b"A: x\r\n" * (n // 2) + b"B: x"), top=0),
        Case("BODY_BYTES", "REST", lambda n: to.raw("/recall", padded(n))),
        Case("BODY_BYTES", "chunked", lambda n: to.raw("/recall", repeat(b" " * MEBIBYTE, n // MEBIBYTE + 1)), top=0),
        Case("BODY_BYTES", "MCP", lambda n: to.tool("recall", padded(n)), top=most - 100),
        Case("BODY_BYTES", "a member's form", lambda n: to.form(to.member, "/sign-in", escapes(n))),
        Case("STRANGER_BODY_BYTES", "sign-in", lambda n: to.form(to.stranger, "/sign-in", escapes(n)), most),
        Case("FORM_FIELDS", "a form", lambda n: to.form(to.member, "/sign-in", b"&".join([b"a="] * n)), most // 3),
        Case("FORM_FIELDS", "a query", lambda n: to.get("/memories", a=[""] * n), top=0),
        Case("JSON_DEPTH", "REST", nested, most // 2 - 20),
        Case("JSON_VALUES", "REST", values, most // 2 - 20),
        Case("JSON_VALUES", "MCP", lambda n: to.tool("recall", b"[" + b"{}," * n + b"0]"), most // 3 - 50, 0),
        Case("CONTENT_CHARS", "MCP", long_content, most - 500, 0),
        Case("BATCH_MEMORIES", "100 faults in each", lambda n: faulty(min(n, limits.BATCH_MEMORIES)), top=0),
        Case("BATCH_MEMORIES", "400 unknown names in each", lambda n: unknown(min(n, limits.BATCH_MEMORIES)), top=0),
        Case("SOCKET_MESSAGE_BYTES", "compressed", to.message, 10**8),
        Case("PASSWORD_TRIES_PER_NAME", "sign-in", lambda n: after_tries("names", n), top=0),
        Case("PASSWORD_TRIES_PER_ADDRESS", "sign-in", lambda n: after_tries("addresses", n), 200, 0),
    ]
