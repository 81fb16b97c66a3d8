"""A real server, with the means to look into its database, to halt its work at a chosen row, and to kill its parts."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
import psutil
import psycopg

from brainkeep.server.postgres.cluster import Cluster
from brainkeep.server.processes import is_alive, wait_until_gone
from testkit.server import Server, use_link, wait_until

SETTINGS = {"BRAIN_RATE_LIMIT": "0", "BRAIN_LOG_LEVEL": "warning"}
PATIENCE_SECONDS = 300
GATE_LOCK = 4242
_GATE = f"""
    CREATE SEQUENCE IF NOT EXISTS rows_to_gate MINVALUE -9000000000 INCREMENT -1 MAXVALUE 9000000000;
    CREATE OR REPLACE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF nextval('rows_to_gate') < 0 THEN PERFORM pg_advisory_xact_lock_shared({GATE_LOCK}); END IF;
        RETURN NEW;
    END $$
"""


class BrokenPromiseError(AssertionError):
    pass


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise BrokenPromiseError(f"{what}: {found!r}, not {wanted!r}")


class Stage:
    """`server` must have just had its first start.

    With `hurried`, jobs are aged so that they count as stalled, and the worker does not give way to other programs.
    """

    def __init__(self, server: Server, *, hurried: bool = False) -> None:
        self.server, self.hurried = server, hurried
        self.key = server.output.partition("Bearer ")[2].partition("'")[0]
        self.api = server.client(self.key)
        self.browser = httpx.Client(base_url=server.url, timeout=60, trust_env=False, follow_redirects=True)
        use_link(self.browser, re.findall(r"/sign-in/\S+", server.output)[0]).raise_for_status()
        self.struck_at = time.monotonic()
        self._database: psycopg.Connection[Any] | None = None
        self._scopes = 0

    def close(self) -> None:
        for each in (self.api, self.browser, self._database):
            if each:
                each.close()

    def new_scope(self) -> str:
        self._scopes += 1
        return f"agent:assistant/trial-{self._scopes}"

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(Cluster(self.server.home).url(), autocommit=True, connect_timeout=10)

    def sql(self, statement: str, *params: object) -> Any:
        """The first value of the answer, if there is one. It waits for a database that is away."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                if not self._database or self._database.closed:
                    self._database = self.connect()
                cursor = self._database.execute(statement, params or None)
                return next(iter(cursor.fetchone() or ()), None) if cursor.description else None
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def count(self, table: str, scope: str, what: str = "*") -> int:
        in_scope = "scope_id = (SELECT id FROM accounts_scope WHERE name = %s)"
        return self.sql(f"SELECT count({what}) FROM {table} WHERE {in_scope}", scope)

    def insist(self, method: str, path: str, **request: Any) -> Any:
        """As a good client does: the same request again, until it is answered with anything but 503."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                response = self.api.request(method, path, **request)
                if response.is_success:
                    return response.json()
                expect(f"{method} {path} ({response.text[:200]})", response.status_code, 503)
                expect("A 503 has Retry-After", "Retry-After" in response.headers, True)
            time.sleep(0.2)
        raise BrokenPromiseError(f"{method} {path} was not served for {PATIENCE_SECONDS} s")

    def result_of(self, job: dict[str, Any]) -> dict[str, Any]:
        def has_ended() -> bool:
            if self.hurried:
                self.sql("UPDATE accounts_job SET updated_at = now() - interval '1 minute' WHERE id = %s", job["id"])
            job.update(self.insist("GET", f"/jobs/{job['id']}"))
            return job["state"] in ("done", "failed")

        self._wait_for_worker(has_ended)
        expect(f"The job's end ({job['error']})", job["state"], "done")
        return job["result"]

    @contextmanager
    def halted(self, table: str, after_rows: int) -> Iterator[Callable[[], None]]:
        """Whoever adds the next row after so many stops there, in its transaction. Yields a wait for that moment."""
        self.sql(_GATE)
        self.sql("SELECT setval('rows_to_gate', %s)", after_rows)
        self.sql(f"CREATE TRIGGER gate BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION gate()")
        waiting = f"SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = {GATE_LOCK} AND NOT granted"
        try:
            with self.connect() as keeper:
                keeper.execute(f"SELECT pg_advisory_lock({GATE_LOCK})")
                yield lambda: self._wait_for_worker(lambda: self.sql(waiting))
        finally:
            self.sql(f"DROP TRIGGER IF EXISTS gate ON {table}")

    def process(self, part: str) -> psutil.Process | None:
        if part == "postgres":
            return self.server.postmaster()
        assert self.server.process
        word = "uvicorn" if part == "web" else "qcluster"
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(self.server.process.pid).children()
            return next((child for child in children if is_alive(child) and word in child.cmdline()), None)
        return None

    def kill(self, victim: str, process: psutil.Process | None = None) -> None:
        """`kill -9` of `web`, `worker` or `postgres`, of the `forks` that run the worker's tasks, or of `process`."""
        wait_until(lambda: process or self.process(victim), PATIENCE_SECONDS)
        process = process or self.process(victim)
        assert process
        doomed = [process]
        if victim == "forks":
            doomed = [fork for sentinel in process.children() for fork in sentinel.children()]
            expect("The worker has forks", bool(doomed), True)
        for each in doomed:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        self.struck_at = time.monotonic()
        wait_until_gone(doomed, PATIENCE_SECONDS)

    def wait_until_whole(self) -> None:
        """Until `serve` has all three of its children again."""
        wait_until(lambda: self.server.is_ready() and self.process("worker"), PATIENCE_SECONDS)

    def _wait_for_worker(self, condition: Callable[[], object]) -> None:
        def holds() -> object:
            if self.hurried:
                self.server.restore_priority()
            time.sleep(0.15)
            return condition()

        wait_until(holds, PATIENCE_SECONDS)
