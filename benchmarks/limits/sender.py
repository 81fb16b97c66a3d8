"""Requests that are made ready first and sent later, so that making one is not timed. Each says if it was refused."""

import json
import random
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from benchmarks.harness import post
from testkit.server import Server, use_link

Send = Callable[[], bool]

REFUSALS = {400, 413, 429, 431}
PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class Case:
    limit: str
    what: str
    ready: Callable[[int], Send]
    # The size of the input that is far over. By default ten times the limit, and 0 where a limit cuts the answer short.
    far: int | None = None
    # The larger of the two sizes whose costs are compared. By default the limit, and 0 for no comparison.
    top: int | None = None


class Sender:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.key = server.create_key("default", "measured")
        self.api = server.client(self.key)
        self.api.timeout = httpx.Timeout(PATIENCE_SECONDS)
        self.member, self.stranger = (httpx.Client(base_url=server.url, timeout=60, trust_env=False) for _ in "ab")
        [link] = [word for word in server.command("signin").stdout.split() if "/sign-in/" in word]
        use_link(self.member, httpx.URL(link).raw_path.decode()).raise_for_status()
        self.stranger.get("/sign-in").raise_for_status()
        self.chance = random.Random(1)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
        self._words = ["".join(self.chance.choices(syllables, k=3)) for _ in range(5_000)]

    def text(self, chars: int) -> str:
        return " ".join(self.chance.choices(self._words, k=chars // 7 + 1)).ljust(chars, "s")[: chars - 1] + "a"

    def name(self) -> str:
        return f"n{self.chance.getrandbits(48):x}"

    def note(self, **fields: Any) -> dict[str, Any]:
        return {"content": self.text(40), "type": "world", **fields}

    def store(self, notes: list[dict[str, Any]], scope: str) -> list[str]:
        batches = [notes[start : start + 500] for start in range(0, len(notes), 500)]
        answers = [post(self.api, "/memories/batch", memories=batch, scope=scope) for batch in batches]
        return [memory["id"] for answer in answers for memory in answer["results"]]

    def post(self, path: str, /, **body: Any) -> Send:
        return self.raw(path, json.dumps(body).encode())

    def raw(self, path: str, body: bytes | Iterator[bytes]) -> Send:
        return lambda: is_refusal(self.api.post(path, content=body))

    def get(self, path: str, /, **query: Any) -> Send:
        return lambda: is_refusal(self.api.get(path, params=query))

    def tool(self, name: str, arguments: bytes) -> Send:
        params = b'{"name":"%s","arguments":%s}' % (name.encode(), arguments)
        body = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%s}' % params
        headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}

        def send() -> bool:
            answer = self.api.post(f"{self.server.url}/mcp", content=body, headers=headers)
            return is_refusal(answer) or answer.json()["result"].get("isError", False)

        return send

    def form(self, browser: httpx.Client, path: str, body: bytes, address: str = "127.0.0.1") -> Send:
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "X-CSRFToken": browser.cookies["brainkeep_csrf"],
            "X-Forwarded-For": address,
        }
        return lambda: is_refusal(browser.post(path, content=body, headers=headers))

    def head(self, start: str, header: bytes) -> Send:
        """A request with no body, whatever its headers promise."""
        request = f"{start} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.key}\r\n".encode() + header

        def send() -> bool:
            with socket.create_connection(("127.0.0.1", self.server.port), timeout=60) as connection:
                # The server hangs up on a sender who goes on.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.sendall(request + b"\r\n\r\n")
                    return int(connection.recv(12)[9:]) in REFUSALS
                return True

        return send

    def message(self, size: int) -> Send:
        url = f"ws://127.0.0.1:{self.server.port}/live?team=1"
        cookie = {"Cookie": f"brainkeep_session={self.member.cookies['brainkeep_session']}"}

        def send() -> bool:
            with connect(url, additional_headers={"Origin": self.server.url, **cookie}, proxy=None) as live:
                live.recv(60)
                try:
                    live.send("x" * size)
                    live.ping().wait(2)
                    live.ping()
                except ConnectionClosedError:
                    return True
                return False

        return send

    def upload(self, name: str, data: bytes, **options: str) -> Send:
        def send() -> bool:
            answer = self.api.post("/imports", files={"file": (name, data)}, data={"dry_run": "true", **options})
            if is_refusal(answer):
                return True
            job, start = answer.json()["job"], time.monotonic()
            while job["state"] in ("queued", "running"):
                # Ever less often, since each look costs the server too.
                time.sleep(0.2 + (time.monotonic() - start) / 4)
                job = self.api.get(f"/jobs/{job['id']}").json()
            return bool(job["error"] or job["result"]["problems"])

        return send


def is_refusal(answer: httpx.Response) -> bool:
    if answer.is_error and answer.status_code not in REFUSALS:
        raise SystemExit(f"{answer.url.path} answered {answer.status_code}: {answer.text[:300]}")
    return answer.is_error
