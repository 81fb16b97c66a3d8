"""What the benchmarks share: a server to talk to, and loading and asking a conversation."""

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from benchmarks.conversations import Conversation
from testkit.server import running_server

BATCH = 250


def add_server_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", help="a running server, with its key in BRAIN_KEY (default: start a throwaway one)")


@contextmanager
def connected(url: str | None) -> Iterator[httpx.Client]:
    if url:
        headers = {"Authorization": f"Bearer {os.environ['BRAIN_KEY']}"}
        with httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=600, trust_env=False) as client:
            yield client
        return
    prefixes = ("BRAIN_EMBEDDING_", "BRAIN_RERANK_")
    model = {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
    with running_server(**model) as server, server.client(server.create_key("benchmark", "reader")) as client:
        client.timeout = httpx.Timeout(600)
        yield client


def post(client: httpx.Client, path: str, **body: Any) -> Any:
    response = client.post(path, json=body)
    if response.is_error:
        raise SystemExit(f"{path} answered {response.status_code}: {response.text}")
    return response.json()


def scope_of(conversation: Conversation) -> str:
    return f"./{conversation.name}"


def load(client: httpx.Client, conversation: Conversation, batch_size: int = BATCH) -> int:
    """How many memories were new. Loading again adds none."""
    new = 0
    for start in range(0, len(conversation.memories), batch_size):
        batch = conversation.memories[start : start + batch_size]
        stored = post(client, "/memories/batch", memories=batch, scope=scope_of(conversation))["results"]
        new += sum(not memory["duplicate"] for memory in stored)
    return new


def sleep(client: httpx.Client) -> dict[str, Any]:
    job = post(client, "/sleep")["job"]
    while job["state"] in ("queued", "running"):
        time.sleep(0.5)
        job = client.get(f"/jobs/{job['id']}").json()
    if job["error"]:
        raise SystemExit(f"The sleep cycle failed: {job['error']}")
    return job["result"]


def ask(client: httpx.Client, conversation: Conversation, query: str, **options: Any) -> list[dict[str, Any]]:
    body = {"query": query, "n": 10, "scopes": [scope_of(conversation)], "reinforce": False, "now": conversation.now}
    answer = post(client, "/recall", **body | options)
    if answer["degraded"]:
        raise SystemExit(f"Recall is degraded ({', '.join(answer['degraded'])}), so its figures would mislead.")
    return answer["results"]
