"""The processor time that importing a fact takes, in the worker's code and in Postgres."""

import argparse
import io
import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import django
import psutil

from testkit.database import temporary_postgres

KINDS = ("pump", "valve", "press", "lathe")
LETTERS = str.maketrans("0123456789", "aeioubdklm")


def graph(facts: int) -> bytes:
    """In the format of MCP's memory server: half are facts, and half relations. Half the names could be a person's."""
    names = [f"Machine {n}" if n % 2 else f"A{str(n).translate(LETTERS)} Becker" for n in range(facts // 2)]
    entities = [{"name": name, "entityType": KINDS[n % len(KINDS)]} for n, name in enumerate(names)]
    relations = [{"from": name, "relationType": "feeds", "to": names[n - 1]} for n, name in enumerate(names)]
    return json.dumps({"entities": entities, "relations": relations}).encode()


def spent_by(postmaster: psutil.Process) -> float:
    """By all its processes, those that have ended too, since the work moves between pooled connections."""
    seconds = sum(postmaster.cpu_times()[:4])
    for process in postmaster.children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:2])
    return seconds


@contextmanager
def measured(label: str, facts: int) -> Iterator[None]:
    from core.database import fetch

    postmaster = psutil.Process(psutil.Process(fetch("SELECT pg_backend_pid()")[0][0]).ppid())
    before = time.process_time(), spent_by(postmaster)
    yield
    spent = time.process_time() - before[0], spent_by(postmaster) - before[1]
    worker, postgres = (1000 * seconds / facts for seconds in spent)
    print(f"{label:<28}{worker:>8.2f}{postgres:>10.2f}{worker + postgres:>8.2f}", flush=True)


def run(facts: int) -> None:
    from accounts import jobs
    from accounts.access import Actor
    from accounts.teams import ensure_agent, ensure_team
    from facts import search_index
    from facts.models import Fact
    from transfer.importer import job as importer

    actor = Actor(ensure_agent(ensure_team("benchmark"), "importer"))

    def bring(count: int, scope: str) -> None:
        data = graph(count)
        options = {"dry_run": False, "pool": False, "scope": scope}
        job = importer.start(actor, "memory.json", io.BytesIO(data), len(data), options)
        while job.state in jobs.OPEN_STATES:
            jobs.run_slice(job.pk)
            job.refresh_from_db()
        if job.error or job.result["problems"]:  # type: ignore[index]
            raise SystemExit(f"The import failed: {job.error or job.result}")

    bring(10, "./warm-up")
    print(f"{f'ms for each of {facts:,} facts':<28}{'worker':>8}{'Postgres':>10}{'both':>8}")
    with measured("Import", facts):
        bring(facts, "./facts")
    with measured("The same file again", facts):
        bring(facts, "./facts")
    with measured("Index their words, later", facts):
        search_index.index_words(Fact.objects.all(), 2 * facts)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fact_import", description=__doc__)
    parser.add_argument("--facts", type=int, default=2_000)
    options = parser.parse_args()
    with temporary_postgres() as url, tempfile.TemporaryDirectory() as home:
        os.environ.update(DATABASE_URL=url, BRAIN_HOME=home, BRAIN_SECRET_KEY=os.urandom(32).hex())
        os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
        django.setup()
        run(options.facts)


if __name__ == "__main__":
    main()
