"""Limits that only a real server shows."""

import socket

import httpx
import pytest

from core import limits
from testkit.server import running_server

RATE = 4


@pytest.fixture(scope="module")
def server():
    with running_server(BRAIN_RATE_LIMIT=str(RATE)) as server:
        yield server


def call(server, key, tool, **arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
    return httpx.post(f"{server.url}/mcp", json=message, headers=headers, timeout=60, trust_env=False)


def test_rest_mcp_and_uploads_share_one_count(server, key):
    with server.client(key) as rest:

        def each_way():
            return [
                rest.get("/me"),
                rest.post("/imports", files={"file": ("notes.md", b"A note")}),
                # Long enough to pass through a file, in pieces.
                call(server, key, "recall", query="x" * 600_000),
                call(server, key, "recall", query="boiler"),
            ]

        assert [answer.status_code for answer in each_way()] == [200, 202, 200, 200]
        for answer in each_way():
            assert answer.status_code == 429 and 0 < int(answer.headers["Retry-After"]) <= 60
            assert f"its {RATE} requests" in answer.json()["error"]["message"]


def test_headers_are_limited_whether_or_not_they_end(server):
    def get(size):
        return httpx.get(f"{server.url}/healthz", headers={"Filler": "x" * size}, timeout=60, trust_env=False)

    assert get(limits.HEAD_BYTES - 1_000).status_code == 200
    # uvicorn answers 400 where they arrive in several reads, and so pass the limit before they end.
    assert get(limits.HEAD_BYTES).status_code in (400, 431)
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as endless:
        endless.sendall(b"GET /healthz HTTP/1.1\r\nFiller: ".ljust(limits.HEAD_BYTES + 1, b"x"))
        assert endless.recv(12) == b"HTTP/1.1 400"
