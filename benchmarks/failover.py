"""A failover under load: `python -m benchmarks.failover`, as root on Linux, with iproute2.

Web, worker, primary and a synchronous replica are four hosts, each in a network namespace. The primary's host drops off
the network and is killed, and the replica is promoted. It exits with 1 if an acknowledged write is lost, a recall
misses one, or service does not come back by itself.
"""

import argparse
import ctypes
import itertools
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from testkit.replication import Postgres
from testkit.server import BRAINKEEP, Server, wait_until

# The switch is also where the clients are. No namespace has a way out, so the addresses clash with nothing.
ADDRESSES = {name: f"10.0.0.{n}" for n, name in enumerate(("switch", "web", "worker", "primary", "replica"), 1)}
METRICS_KEY = secrets.token_hex(20)
RECOVERY_SECONDS = 70


class Network:
    def __init__(self, stack: ExitStack) -> None:
        for host in ADDRESSES:
            subprocess.run(["ip", "netns", "add", self._name(host)], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", self._name(host)])
            self.ip(host, "link set lo up")
        self.ip("switch", "link add eth0 type bridge")
        for host, address in ADDRESSES.items():
            if host != "switch":
                self.ip("switch", f"link add {host} type veth peer name eth0 netns {self._name(host)}")
                self.ip("switch", f"link set {host} master eth0 up")
            self.ip(host, f"address add {address}/24 dev eth0")
            self.ip(host, "link set eth0 up")

    def ip(self, host: str, command: str) -> None:
        subprocess.run(["ip", "-netns", self._name(host), *command.split()], check=True)

    @contextmanager
    def on(self, host: str) -> Iterator[None]:
        """This thread is on that host, and so are the threads and processes that it starts."""
        with Path("/proc/thread-self/ns/net").open() as before, Path("/run/netns", self._name(host)).open() as there:
            _enter(there.fileno())
            try:
                yield
            finally:
                _enter(before.fileno())

    def _name(self, host: str) -> str:
        return f"brainkeep-{os.getpid()}-{host}"


def _enter(namespace: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(namespace, 0):
        raise OSError(ctypes.get_errno(), "Cannot enter a network namespace")


class Part(Server):
    @property
    def url(self) -> str:
        return f"http://{ADDRESSES['web']}:{self.port}"


@dataclass
class Load:
    """Clients that each store a memory and then recall it, again and again."""

    web: Part
    done: threading.Event = field(default_factory=threading.Event)
    acknowledged: list[str] = field(default_factory=list)
    # When each request that succeeded began and ended.
    writes: list[tuple[float, float]] = field(default_factory=list)
    recalls: list[tuple[float, float]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    missed: int = 0

    def run(self, key: str) -> None:
        with self.web.client(key) as client:
            for number in itertools.count():
                if self.done.is_set():
                    return
                note = f"Crate {number} goes to dock {secrets.token_hex(4)}."
                if not (memory := self._post(client, "/memories", self.writes, content=note, type="world")):
                    continue
                self.acknowledged.append(memory.json()["id"])
                if answer := self._post(client, "/recall", self.recalls, query=note):
                    self.missed += note not in [each["content"] for each in answer.json()["results"]]

    def _post(
        self, client: httpx.Client, path: str, times: list[tuple[float, float]], **body: str
    ) -> httpx.Response | None:
        began = time.monotonic()
        try:
            answer = client.post(path, json=body)
        except httpx.TransportError as error:
            self.failures.append(type(error).__name__)
            return None
        if answer.is_error:
            self.failures.append(str(answer.status_code))
            time.sleep(0.1)
            return None
        times.append((began, time.monotonic()))
        return answer


def _first_after(moment: float, times: list[tuple[float, float]]) -> float:
    wait_until(lambda: any(began > moment for began, _ in times), RECOVERY_SECONDS)
    return min(ended for began, ended in times if began > moment) - moment


def _import(web: Part, key: str) -> None:
    """Returns when the worker has done it."""
    with web.client(key) as client:
        files = {"file": ("notes.jsonl", json.dumps({"content": f"Gate {secrets.token_hex(4)} is teal."}))}
        job = client.post("/imports", files=files).raise_for_status().json()["job"]

        def is_done() -> bool:
            time.sleep(0.2)
            return client.get(f"/jobs/{job['id']}").json().get("state") == "done"

        wait_until(is_done, RECOVERY_SECONDS)


def _served_by_replica(web: Part) -> int:
    page = httpx.get(f"{web.url}/metrics", headers={"Authorization": f"Bearer {METRICS_KEY}"}, trust_env=False).text
    lines = [line for line in page.splitlines() if line.startswith('brainkeep_replica_reads_total{outcome="served"}')]
    return sum(int(float(line.split()[-1])) for line in lines)


def _start(stack: ExitStack, network: Network, folder: Path, primary: Postgres, replica: Postgres) -> list[Part]:
    with network.on("primary"):
        stack.enter_context(primary.running(synchronous_standby_names="*"))
    with network.on("replica"):
        replica.follow(primary)
        stack.enter_context(replica.running())
    both = primary.url.replace(f":{primary.port}/", f":{primary.port},{replica.host}:{replica.port}/")
    settings = {
        "DATABASE_URL": f"{both}?target_session_attrs=read-write",
        "BRAIN_REPLICA_URLS": replica.url,
        "BRAIN_SECRET_KEY": secrets.token_hex(32),
        "BRAIN_ALLOWED_HOSTS": ADDRESSES["web"],
        "BRAIN_METRICS_KEY": METRICS_KEY,
        "BRAIN_RATE_LIMIT": "0",
    }
    parts = []
    for name in ("web", "worker"):
        (folder / name).mkdir()
        parts.append(part := Part(folder / name, **settings))
        address = ["--host", ADDRESSES["web"], "--port", str(part.port)] if name == "web" else []
        with network.on(name):
            part.launch(command=[*BRAINKEEP, name, *address])
        stack.callback(part.stop)
    return parts


def measure(stack: ExitStack, clients: int, seconds: float) -> bool:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="brainkeep-failover-")))
    folder.chmod(0o711)
    primary, replica = (Postgres(folder / name, host=ADDRESSES[name]) for name in ("primary", "replica"))
    importer, *keys = primary.create(agents=clients + 1)
    network = Network(stack)
    stack.enter_context(network.on("switch"))
    web, worker = _start(stack, network, folder, primary, replica)
    web.wait()
    worker.wait(for_model=False)
    # On a host of its own, the worker would have nobody to give way to.
    worker.restore_priority()
    _import(web, importer)
    if primary.rows("SELECT sync_state FROM pg_stat_replication") != [("sync",)]:
        raise RuntimeError("Replication is not synchronous.")
    processes = [process for part in (web, worker) for process in part.processes()]

    load = Load(web)
    with ThreadPoolExecutor(clients) as threads:
        running = [threads.submit(load.run, key) for key in keys]
        try:
            time.sleep(seconds)
            on_replica, before = _served_by_replica(web), (len(load.writes), len(load.recalls))
            # The cable first, so that nobody is told that the connections have ended.
            network.ip("switch", "link set primary nomaster")
            lost_at = time.monotonic()
            primary.send(signal.SIGKILL)
            replica.rows("SELECT pg_promote()")
            promoted = time.monotonic() - lost_at
            writing, recalling = _first_after(lost_at, load.writes), _first_after(lost_at, load.recalls)
            time.sleep(seconds)
        finally:
            load.done.set()
    for client in running:
        client.result()
    _import(web, importer)
    working = time.monotonic() - lost_at

    kept = {uid for (uid,) in replica.rows("SELECT uid::text FROM memories_memory")}
    lost, restarted = len(set(load.acknowledged) - kept), sum(not process.is_running() for process in processes)
    failures = ", ".join(f"{load.failures.count(kind)} of {kind}" for kind in sorted(set(load.failures)))
    figures = {
        "Writes acknowledged before the loss, and in all": f"{before[0]}, {len(load.writes)}",
        "Acknowledged writes lost": lost,
        "Recalls before the loss, and those that the replica served": f"{before[1]}, {on_replica}",
        "Recalls that missed the write before them": f"{load.missed} of {len(load.recalls)}",
        "Requests that failed": failures or 0,
        "Seconds from the loss to the promotion": f"{promoted:.1f}",
        "... to the first write, and the first recall": f"{writing:.1f}, {recalling:.1f}",
        "... to an import that the worker finished": f"{working:.1f}",
        "Processes of web and worker that were restarted": restarted,
    }
    for name, value in figures.items():
        print(f"{name:<62}{value}")
    return not (lost or load.missed or restarted)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.failover", description=__doc__)
    parser.add_argument("--clients", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=8, help="of load before the loss, and again after it")
    options = parser.parse_args()
    if sys.platform != "linux" or os.geteuid():
        parser.error("Network namespaces need root on Linux.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if measure(stack, options.clients, options.seconds):
            return
    sys.exit(1)


if __name__ == "__main__":
    main()
