"""An import ends in a report or a clear refusal, and what it wrote can be listed and exported."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from random import Random

from accounts.teams import ensure_agent, ensure_team
from tests.callers import Caller, ok
from tests.fuzz.campaign import Case, Finding, Target, check_wording
from tests.fuzz.mutations import damaged, with_other_bytes
from tests.fuzz.samples import SAMPLES
from tests.fuzz.server import attempt, in_process
from tests.transfer.exported import export, fill
from tests.transfer.uploads import finished, upload, zipped

_LISTS = ("/memories", "/facts", "/relations", "/entities", "/procedures", "/working-memory", "/lexicon")


@contextmanager
def target() -> Iterator[Target]:
    with in_process():
        with attempt():
            author = Caller(ensure_agent(ensure_team("source"), "bud"))
            fill(author)
            own = {f"export.{ending}": export(author, format=ending) for ending in ("jsonl", "csv")}
        caller = Caller(ensure_agent(ensure_team("target"), "bud"))
        yield Target(partial(_make, SAMPLES | own, caller), case_seconds=30)


def _make(samples: dict[str, bytes], caller: Caller, random: Random) -> Case:
    # These two write to far more tables than the others.
    name = random.choice([*samples, *["export.jsonl", "brain.db"] * 5])
    if random.random() < 0.15:
        name, data = "files.zip", with_other_bytes(zipped({name: samples[name], "a.md": "- Sun"}), random)
    else:
        data = damaged(samples[name], random)
    return Case(name, data, partial(_check, caller, name, data, dry_run=random.random() < 0.1))


@attempt()
def _check(caller: Caller, name: str, data: bytes, *, dry_run: bool) -> None:
    response = upload(caller, name, data, dry_run=dry_run)
    if response.status_code == 400:
        check_wording(response.json()["error"]["message"])
        return
    job = finished(caller, response)
    if job["state"] != "done":
        check_wording(job["error"])
        return
    result = job["result"]
    for problem in result["problems"]:
        check_wording(problem["why"])
    if not (result["imported"] or result["skipped"] or result["problems"] or result["notes"]):
        raise Finding(f"nothing of {name} is imported, and the report does not say why")
    for path in _LISTS:
        ok(caller.get(path))
    export(caller)
