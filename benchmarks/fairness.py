"""One team's recall and the probes, beside another team's heaviest requests, on a throwaway server.

The exit status is 1 if a request fails, or recall takes over 4 times its quiet median, or 15 times at worst.
"""

import argparse
import json
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import httpx

from testkit.faults.stage import PATIENCE_SECONDS, SETTINGS, Stage
from testkit.server import running_server

MOST_MEDIAN, MOST_WORST = 4, 15
CLIENTS = 32
BATCH = 100
PREVIEWS = 8
IMPORTS = 4
QUIET_SECONDS = 4
HELD_SECONDS = 4
# Between recalls, as an agent that thinks.
PAUSE_SECONDS = 0.1
# The web process gives freed memory back within this time.
SETTLE_SECONDS = 6

PEOPLE = ("Malik", "Noor", "Petra", "Quentin", "Rosa", "Sven", "Tamar", "Ugo")
THINGS = ("boiler", "invoice", "forklift", "router", "gate", "freezer", "ledger", "pump", "roof", "printer")
EVENTS = ("failed again", "was serviced", "was replaced", "is overdue", "passed its inspection", "was moved")


@dataclass
class Watched:
    recalls_ms: list[float] = field(default_factory=list)
    probes_ms: list[float] = field(default_factory=list)
    web_mb: list[float] = field(default_factory=list)
    remark: str = ""


class Bench:
    """Each case is what the noisy team does, and returns a remark on how that went."""

    def __init__(self, stage: Stage, options: argparse.Namespace) -> None:
        self.stage, self.options, self.random = stage, options, random.Random(0)
        self.noisy = stage.api
        self.quiet = stage.server.client(stage.server.create_key("neighbour", "reader"))
        self.noisy.timeout = self.quiet.timeout = httpx.Timeout(PATIENCE_SECONDS)
        for _ in range(3):
            _post(self.quiet, "/memories/batch", memories=self._memories(BATCH))
        for _ in range(10):
            self._recall()

    def watch(self, case: Callable[[], str]) -> Watched:
        watched = Watched()
        with ThreadPoolExecutor(2) as pool:
            running = pool.submit(case)
            probing = pool.submit(self._probe, watched, running.done)
            while not watched.recalls_ms or not running.done():
                watched.recalls_ms.append(_timed(self._recall))
                time.sleep(PAUSE_SECONDS)
        probing.result()
        watched.remark = running.result()
        return watched

    def web_mb(self) -> float:
        web = self.stage.process("web")
        assert web
        return web.memory_info().rss / 2**20

    def nothing(self) -> str:
        time.sleep(QUIET_SECONDS)
        return ""

    def batches(self) -> str:
        bodies = [self._memories(BATCH) for _ in range(self.options.batches)]
        took = _at_once(len(bodies), lambda n: _post(self.noisy, "/memories/batch", memories=bodies[n]))
        return f"{len(bodies) * BATCH / took:.0f} memories a second"

    def previews(self) -> str:
        took = _at_once(PREVIEWS, lambda _: _post(self.noisy, "/maintenance/merge", dry_run=True))
        return f"{PREVIEWS} in {took:.1f} s"

    def held_row(self) -> str:
        scope = self.stage.new_scope()
        self._write(scope)
        with ThreadPoolExecutor(1) as pool, self.stage.connect() as holder, holder.transaction():
            holder.execute("SELECT FROM accounts_scope WHERE name = %s FOR NO KEY UPDATE", [scope])
            writing = pool.submit(_at_once, CLIENTS, lambda _: self._write(scope))
            time.sleep(HELD_SECONDS)
        return f"{CLIENTS} writes done {writing.result() - HELD_SECONDS:.1f} s after the row came free"

    def fact_import(self) -> str:
        scope, began = self.stage.new_scope(), time.monotonic()
        facts = [{"name": f"Machine {n}", "entityType": THINGS[n % len(THINGS)]} for n in range(self.options.facts)]
        job = _import(self.noisy, "memory.json", json.dumps({"entities": facts, "relations": []}), scope=scope)
        slowest = 0.0
        while not _has_ended(self.noisy, job):
            slowest = max(slowest, _at_once(CLIENTS, lambda _: self._write(scope)))
        return f"imported in {time.monotonic() - began:.1f} s; slowest write {slowest:.1f} s"

    def imports(self) -> str:
        files = [self._csv(self.options.lines) for _ in range(IMPORTS)]
        jobs = [_import(self.noisy, "notes.csv", file, scope=self.stage.new_scope()) for file in files]
        small = _timed(lambda: _wait_for(self.quiet, _import(self.quiet, "notes.csv", self._csv(3))))
        for job in jobs:
            _wait_for(self.noisy, job)
        return f"the other team's three lines took {small / 1000:.1f} s"

    def _probe(self, watched: Watched, is_over: Callable[[], bool]) -> None:
        with httpx.Client(base_url=self.stage.server.url, timeout=PATIENCE_SECONDS, trust_env=False) as http:
            while not watched.probes_ms or not is_over():
                watched.probes_ms.append(_timed(lambda: http.get("/healthz").raise_for_status()))
                watched.probes_ms.append(_timed(lambda: http.get("/readyz").raise_for_status()))
                watched.web_mb.append(self.web_mb())
                time.sleep(0.25)

    def _recall(self) -> None:
        pick = self.random.choice
        _post(self.quiet, "/recall", query=f"What did {pick(PEOPLE)} say about the {pick(THINGS)}?")

    def _write(self, scope: str) -> None:
        _post(self.noisy, "/memories", **self._memories(1)[0], scope=scope)

    def _memories(self, count: int) -> list[dict[str, str]]:
        return [{"content": self._text(), "type": "world"} for _ in range(count)]

    def _csv(self, lines: int) -> str:
        return "content\n" + "".join(f"{self._text()}\n" for _ in range(lines))

    def _text(self) -> str:
        pick = self.random.choice
        return f"{pick(PEOPLE)} said that the {pick(THINGS)} {pick(EVENTS)} in bay {self.random.randrange(10**5)}."


def _post(api: httpx.Client, path: str, /, **body: object) -> Any:
    return api.post(path, json=body).raise_for_status().json()


def _import(api: httpx.Client, name: str, text: str, **form: str) -> str:
    return api.post("/imports", files={"file": (name, text)}, data=form).raise_for_status().json()["job"]["id"]


def _has_ended(api: httpx.Client, job: str) -> bool:
    found = api.get(f"/jobs/{job}").raise_for_status().json()
    if found["state"] == "failed":
        raise RuntimeError(f"An import failed: {found['error']}")
    return found["state"] == "done"


def _wait_for(api: httpx.Client, job: str) -> None:
    while not _has_ended(api, job):
        time.sleep(0.25)


def _timed(work: Callable[[], object]) -> float:
    """In milliseconds."""
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def _at_once(count: int, send: Callable[[int], object]) -> float:
    """The seconds until the last is answered."""
    with ThreadPoolExecutor(count) as pool:
        return _timed(lambda: list(pool.map(send, range(count)))) / 1000


CASES = ("batches", "previews", "held_row", "fact_import", "imports")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fairness", description=__doc__)
    parser.add_argument("--batches", type=int, default=CLIENTS, help="of 100, at once; the previews read them all")
    parser.add_argument("--facts", type=int, default=2_000, help="in the import that writers meet")
    parser.add_argument("--lines", type=int, default=500, help="in each of the four imports")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options = parser.parse_args()
    missed = []
    with running_server(**SETTINGS) as server, closing(Stage(server)) as stage:
        at_rest = sum(each.memory_full_info().pss for each in server.processes()) / 2**20
        bench = Bench(stage, options)
        quiet, before = median(bench.watch(bench.nothing).recalls_ms), bench.web_mb()
        print(f"All processes at rest: {at_rest:.0f} MB. Quiet recall: {quiet:.1f} ms.\n")
        print(f"{'Beside':<13}{'recalls':>8}{'median':>8}{'worst':>8}{'worst probe ms':>16}{'most web MB':>13}")
        for name in options.cases:
            seen = bench.watch(getattr(bench, name))
            usual, worst = median(seen.recalls_ms) / quiet, max(seen.recalls_ms) / quiet
            figures = f"{usual:>7.1f}x{worst:>7.1f}x{max(seen.probes_ms):>16.0f}{max(seen.web_mb):>13.0f}"
            print(f"{name:<13}{len(seen.recalls_ms):>8}{figures}  {seen.remark}", flush=True)
            if usual > MOST_MEDIAN or worst > MOST_WORST:
                missed.append(name)
        time.sleep(SETTLE_SECONDS)
        print(f"\nThe web process: {before:.0f} MB before, {bench.web_mb():.0f} MB after.")
    print(f"Missed: {', '.join(missed)}." if missed else "Passed.")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
