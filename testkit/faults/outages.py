"""What clients are told while the database is away or the disk is full, and that service then returns by itself."""

import errno
import itertools
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
from filelock import FileLock

from brainkeep.server.processes import family
from testkit.faults.kills import notes
from testkit.faults.stage import Stage, expect

Outage = AbstractContextManager[object]

_numbers = itertools.count()


@dataclass(frozen=True)
class Timings:
    first_refusal: float
    slowest_later_refusal: float
    served_again: float


def check(stage: Stage, outage: Outage, seconds: float = 0) -> Timings:
    """Every way in gets 503 with Retry-After, for at least so long. Afterwards each is served, and so is a job."""
    scope = stage.new_scope()
    waits: list[float] = []
    ways = ways_in(stage, scope)
    _expect_service(ways)
    kept = stage.count("memories_memory", scope)
    with outage:
        until = time.monotonic() + seconds
        while not waits or time.monotonic() < until:
            for name, ask in ways.items():
                began, response = time.monotonic(), ask()
                waits.append(time.monotonic() - began)
                expect(name, (response.status_code, response.headers.get("Retry-After")), (503, "5"))
            time.sleep(min(seconds, 0.5))
        expect("/healthz", stage.browser.get("/healthz").status_code, 200)
    ended = time.monotonic()
    stage.insist("POST", "/memories", json={"content": "It is over.", "type": "world", "scope": scope})
    served_again = time.monotonic() - ended
    expect("Nothing was lost", stage.count("memories_memory", scope) > kept, True)
    _expect_service(ways)
    batch = {"memories": notes(3), "scope": scope, "background": True}
    expect("Stored by a job", stage.result_of(stage.insist("POST", "/memories/batch", json=batch)["job"])["stored"], 3)
    return Timings(waits[0], max(waits[1:]), served_again)


def ways_in(stage: Stage, scope: str) -> dict[str, Callable[[], httpx.Response]]:
    """A new write by each."""

    def memory() -> dict[str, str]:
        return {"content": f"Barrel {next(_numbers)} is in the cellar.", "type": "world", "scope": scope}

    def tool() -> httpx.Response:
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "remember", "arguments": memory()},
        }
        return stage.api.post(f"{stage.server.url}/mcp", json=call, headers={"Accept": "application/json"})

    def upload() -> httpx.Response:
        file = ("notes.csv", f"content\n{memory()['content']}\n")
        return stage.api.post("/imports", files={"file": file}, data={"scope": scope})

    def page() -> httpx.Response:
        form = memory() | {"csrfmiddlewaretoken": stage.browser.cookies["brainkeep_csrf"]}
        return stage.browser.post("/memories/add", data=form)

    return {"REST": lambda: stage.api.post("/memories", json=memory()), "MCP": tool, "Upload": upload, "Page": page}


def _expect_service(ways: dict[str, Callable[[], httpx.Response]]) -> None:
    for name, ask in ways.items():
        response = ask()
        expect(f"{name} is served ({response.text[:200]})", response.is_success, True)
        expect(f"{name} is an error", '"isError":true' in response.text, False)


@contextmanager
def postgres_dead(stage: Stage) -> Iterator[None]:
    """`serve` must wait for this lock before it can restart Postgres."""
    with FileLock(stage.server.home / "postgres.lock"):
        postmaster = stage.process("postgres")
        assert postmaster
        _signal(family(postmaster), signal.SIGKILL)
        yield


@contextmanager
def postgres_hanging(stage: Stage) -> Iterator[None]:
    postmaster = stage.process("postgres")
    assert postmaster
    postmaster.suspend()
    everyone = family(postmaster)
    try:
        _signal(everyone, signal.SIGSTOP)
        yield
    finally:
        _signal(everyone, signal.SIGCONT)


@contextmanager
def disk_said_to_be_full(stage: Stage) -> Iterator[None]:
    """Needs no privileges: Postgres raises its own error for a full disk at each new memory or upload."""
    stage.sql(
        "CREATE OR REPLACE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS"
        " $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$"
    )
    tables = ("memories_memory", "transfer_uploadchunk")
    for table in tables:
        stage.sql(f"CREATE TRIGGER no_room BEFORE INSERT ON {table} EXECUTE FUNCTION no_room()")
    try:
        yield
    finally:
        for table in tables:
            stage.sql(f"DROP TRIGGER no_room ON {table}")


@contextmanager
def disk_filled(folder: Path) -> Iterator[None]:
    """Only for a small file system of its own."""
    ballast = folder / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            try:
                while file.write(bytes(2**20)):
                    pass
            except OSError as error:
                expect("Why the ballast stopped", error.errno, errno.ENOSPC)
        yield
    finally:
        ballast.unlink()


def check_full_disk(stage: Stage, seconds: float, *, kill_postgres: bool) -> str:
    """A full disk refuses only the writes that need a new page, so some go through. Those must all be kept."""
    scope, statuses, acknowledged = stage.new_scope(), [], []
    ways = ways_in(stage, scope)
    _expect_service(ways)
    lines = "content\n" + "".join(f"Sack {n} is in the loft.\n" for n in range(600))
    imported_scope = stage.new_scope()
    job = stage.insist("POST", "/imports", files={"file": ("a.csv", lines)}, data={"scope": imported_scope})["job"]
    with disk_filled(stage.server.folder):
        until = time.monotonic() + seconds
        if kill_postgres:
            stage.kill("postgres")
        while time.monotonic() < until:
            for name, ask in ways.items():
                response = ask()
                statuses.append(response.status_code)
                if not response.is_success:
                    expect(name, (response.status_code, response.headers.get("Retry-After")), (503, "5"))
                elif name == "REST":
                    acknowledged.append(response.json()["id"])
            time.sleep(0.1)
    freed = time.monotonic()
    expect("The disk refused some", 503 in statuses, True)
    stage.insist("POST", "/memories", json={"content": "It is over.", "type": "world", "scope": scope})
    served = time.monotonic() - freed
    kept = stage.sql("SELECT count(*) FROM memories_memory WHERE uid = ANY(%s::uuid[])", acknowledged)
    expect("Acknowledged memories", kept, len(acknowledged))
    expect("Imported", (stage.result_of(job)["imported"], stage.count("memories_memory", imported_scope)), (600, 600))
    _expect_service(ways)
    return f"{statuses.count(503)} of {len(statuses)} writes refused; served {served:.1f} s after room was made"


def _signal(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
