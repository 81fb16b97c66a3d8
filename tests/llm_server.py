"""A server on loopback that speaks chat-completions, with scripted answers and faults.

A reply is a dict or list (the model's JSON), a string (the model's text), a `Raw`, or a function from the `Asked` to
any of these. Functions run in the server's thread, while the caller waits.
"""

import json
import threading
from collections.abc import Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import repeat
from time import sleep

KEY = "sk-test-0f9e8d7c6b5a"


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][1]["content"])

    def episode(self, words):
        """The id under which the episode with these words was sent."""
        return next(each["id"] for each in self.data["episodes"] if words in each["text"])


@dataclass
class Raw:
    status: int = 200
    body: bytes | Iterable[bytes] = b""
    headers: dict = field(default_factory=dict)


def completion(content, *, finish_reason="stop", tokens=100, prompt_tokens=None):
    text = content if isinstance(content, str) else json.dumps(content)
    body = {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}]}
    usage = {"total_tokens": tokens, "prompt_tokens": prompt_tokens}
    return Raw(body=json.dumps(body | ({} if tokens is None else {"usage": usage})).encode())


def fault(status, message="No.", **headers):
    body = json.dumps({"error": {"message": message}}).encode()
    return Raw(status, body, {name.replace("_", "-"): str(value) for name, value in headers.items()})


def endless(chunk=b" " * 65536, pause_seconds=0.0):
    return lambda asked: Raw(body=(sleep(pause_seconds) or each for each in repeat(chunk)))


def stating(*statements):
    """Each is (entity, key, value), perhaps with a dict of more fields. It cites the episode that has the value."""

    def reply(asked):
        return {
            "statements": [
                {"episode": episode["id"], "entity": entity, "key": key, "value": value, **dict(*more)}
                for entity, key, value, *more in statements
                for episode in asked.data["episodes"]
                if value in episode["text"]
            ]
        }

    return reply


class Held:
    """A slow reply: `arrived` is set when the request is in, and the answer waits until `release` is set."""

    def __init__(self, reply):
        self.reply, self.arrived, self.release = reply, threading.Event(), threading.Event()

    def __call__(self, asked):
        self.arrived.set()
        self.release.wait(30)
        return self.reply


class LlmServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1/chat/completions"
        self.requests = []
        self._replies = [{"statements": []}]
        self._turn = threading.Lock()

    def script(self, *replies):
        """One reply for each request. The last one repeats."""
        self._replies = list(replies)

    def answer(self, asked):
        with self._turn:
            self.requests.append(asked)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        while callable(reply):
            reply = reply(asked)
        return reply if isinstance(reply, Raw) else completion(reply)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        reply = self.server.answer(Asked(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        # The caller may have given up.
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [reply.body] if isinstance(reply.body, bytes) else reply.body:
                self.wfile.write(chunk)

    do_GET = do_POST

    def log_message(self, *args):
        pass


@contextmanager
def running_llm():
    with LlmServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
