"""Work that `kill -9` strikes in the middle. Each function checks afterwards that all of it was done, and done once."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psutil

from brainkeep.server.postgres.embedded import EmbeddedPostgres
from testkit.faults.stage import PATIENCE_SECONDS, Stage, expect
from testkit.server import BRAINKEEP, wait_until

WRITERS = 4
MODELS = ("intfloat/e5-small-v2", "sentence-transformers/all-MiniLM-L6-v2")
CITIES = ("Graz", "Lyon", "Porto", "Turin", "Ghent")


def notes(size: int) -> list[dict[str, str]]:
    """Each states one fact of a speaker of its own."""
    speakers = ("".join(letters).title() for letters in itertools.product("bdklmrst", "aeiou", "lmnrs", "aio", "nrs"))
    return [
        {"content": f"I live in {city}.", "type": "world", "speaker": speaker}
        for speaker, city in itertools.islice(zip(speakers, itertools.cycle(CITIES), strict=False), size)
    ]


def store(stage: Stage, memories: list[dict[str, str]]) -> str:
    scope = stage.new_scope()
    stage.insist("POST", "/memories/batch", json={"memories": memories, "scope": scope})
    return scope


def writes(stage: Stage, victim: str, size: int) -> None:
    """Clients write without a pause, and repeat under its Idempotency-Key whatever was not answered."""
    scope, stop, numbers = stage.new_scope(), threading.Event(), itertools.count()
    stage.insist("POST", "/procedures", json={"slug": "drill", "title": "Drill", "steps": ["Go"], "scope": scope})
    memories: list[str] = []
    jobs: list[dict[str, Any]] = []

    def post(path: str, number: int, **body: object) -> Any:
        headers = {"Idempotency-Key": f"{scope} {path} {number}"}
        return stage.insist("POST", path, json={**body, "scope": scope}, headers=headers)

    def write() -> None:
        while not stop.is_set():
            n = next(numbers)
            memory = post("/memories", n, content=f"Crate {n} is on the quay.", type="world")
            post("/facts", n, entity=f"crate {n}", key="place", value="quay")
            post("/procedures/drill/runs", n, outcome="success")
            batch = [{"content": f"Pallet {n} is wrapped.", "type": "world"}]
            jobs.append(post("/memories/batch", n, memories=batch, background=True)["job"])
            memories.append(memory["id"])

    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(write) for _ in range(WRITERS)]

        def wait_for(rounds: int) -> None:
            wait_until(lambda: len(memories) >= rounds or any(each.done() for each in writers), PATIENCE_SECONDS)

        try:
            wait_for(size // 2)
            stage.kill(victim)
            wait_for(len(memories) + size // 2)
        finally:
            stop.set()
        for writer in writers:
            writer.result()
    rounds = len(memories)
    expect("Stored by the jobs", sum(stage.result_of(job)["stored"] for job in jobs), rounds)
    kept = stage.sql("SELECT count(*) FROM memories_memory WHERE uid = ANY(%s::uuid[])", memories)
    expect("Acknowledged memories", kept, rounds)
    _expect_memories(stage, scope, 2 * rounds)
    expect("Facts", stage.count("facts_assertion", scope, "CASE WHEN source_id IS NULL THEN 1 END"), rounds)
    runs = "SELECT count(*) FROM procedures_run r JOIN procedures_procedure p ON p.id = r.procedure_id"
    expect("Runs", stage.sql(f"{runs} JOIN accounts_scope s ON s.id = p.scope_id WHERE s.name = %s", scope), rounds)


def importing(stage: Stage, victim: str, size: int) -> None:
    lines = "".join(f"{json.dumps(note)}\n" for note in notes(size))
    _import(stage, victim, size, lines.encode())


def restoring(stage: Stage, victim: str, size: int) -> None:
    """The import of one of Brainkeep's own exports, which takes another way."""
    source = store(stage, notes(size))
    export = stage.api.get("/export", params={"scope": source}).raise_for_status().content
    stage.result_of(stage.insist("POST", "/scopes/erase", json={"scope": source, "dry_run": False})["job"])
    _import(stage, victim, size, export, source)


def _import(stage: Stage, victim: str, size: int, file: bytes, exported_from: str = "") -> None:
    scope = exported_from or stage.new_scope()
    with stage.halted("memories_memory", size - 5) as reached:
        form = {} if exported_from else {"scope": scope}
        job = stage.insist("POST", "/imports", files={"file": ("notes.jsonl", file)}, data=form)["job"]
        reached()
        stage.kill(victim)
    result = stage.result_of(job)
    expect("Memories imported, and problems", (result["kinds"]["memories"], result["problems"]), (size, []))
    if not exported_from:
        expect("Imported and skipped", (result["imported"], result["skipped"]), (size, 0))
    _expect_memories(stage, scope, size)
    expect("Uploads left", stage.count("transfer_upload", scope), 0)


def sleeping(stage: Stage, victim: str, size: int) -> None:
    # Or the rows that reach the gate could be those of an earlier scope that has fallen idle.
    stage.sql("DELETE FROM memories_unconsolidated")
    with stage.halted("facts_assertion", size // 2) as reached:
        scope = store(stage, notes(size))
        job = stage.insist("POST", "/sleep", json={"scope": scope})["job"]
        reached()
        stage.kill(victim)
    result = stage.result_of(job)
    expect("Memories with a statement", stage.count("facts_assertion", scope, "DISTINCT source_id"), size)
    expect("Statements", stage.count("facts_assertion", scope), size)
    expect("Facts", stage.count("facts_fact", scope), size)
    expect("Unread memories", stage.count("memories_unconsolidated", scope), 0)
    expect("Counted twice", result["facts"] > size, False)
    again = stage.result_of(stage.insist("POST", "/sleep", json={"scope": scope})["job"])
    expect("What another cycle finds", (again["episodes"], again["facts"], again["reflections"]), (0, 0, 0))


def merging(stage: Stage, victim: str, size: int) -> None:
    """Summaries are made by a request, which its client repeats."""
    topics = ("The boiler pressure dropped", "Invoices went out late", "The gate was painted teal", "Lunch was moved")
    scope = store(stage, [{"content": f"{topic} on day {n}.", "type": "world"} for topic in topics for n in range(5)])
    planned = stage.insist("POST", "/maintenance/merge", json={"scope": scope})["count"]
    expect("There is something to merge", planned > 1, True)
    request: Any = {"json": {"scope": scope, "dry_run": False}, "headers": {"Idempotency-Key": scope}}
    with ThreadPoolExecutor(1) as pool:
        with stage.halted("memories_summary", 1) as reached:
            merge = pool.submit(stage.insist, "POST", "/maintenance/merge", **request)
            reached()
            stage.kill(victim)
        expect("Merged", merge.result()["count"], planned)
    expect("Summaries", stage.count("memories_memory", scope) - 5 * len(topics), planned)
    expect("Left to merge", stage.insist("POST", "/maintenance/merge", json={"scope": scope})["count"], 0)


def switching_models(stage: Stage, victim: str, size: int) -> None:
    """The worker re-embeds all, after a start with another model."""
    model, server = _other_model(stage, size), stage.server
    # As another command would, this keeps Postgres up across the restart.
    with EmbeddedPostgres(server.home), stage.halted("memories_chunk", size // 2) as reached:
        server.stop()
        server.environment["BRAIN_EMBEDDING_MODEL"] = model
        server.start()
        del server.environment["BRAIN_EMBEDDING_MODEL"]
        reached()
        stage.kill(victim)
    _expect_vectors_of(stage, model)


def reembedding(stage: Stage, victim: str, size: int) -> None:
    """`brainkeep reembed` beside a running server. Where the `command` itself is the victim, it is run again."""
    model, server = _other_model(stage, size), stage.server
    arguments = [*BRAINKEEP, "reembed", "--model", model]
    with stage.halted("memories_chunk", size // 2) as reached:
        command = subprocess.Popen(
            arguments, env=server.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        try:
            reached()
            stage.kill(victim, psutil.Process(command.pid) if victim == "command" else None)
        except BaseException:
            command.kill()
            raise
    status = command.wait(PATIENCE_SECONDS)
    expect("The command's status", server.run(arguments).returncode if victim == "command" else status, 0)
    _expect_vectors_of(stage, model)


def _other_model(stage: Stage, size: int) -> str:
    if stage.sql("SELECT count(*) FROM memories_memory") < size:
        store(stage, notes(size))
    current = stage.sql("SELECT name FROM memories_embeddingmodel WHERE is_current")
    return next(model for model in MODELS if model != current)


def _expect_vectors_of(stage: Stage, model: str) -> None:
    """Each memory here is short enough for one vector."""
    wait_until(lambda: stage.sql("SELECT array_agg(name) FROM memories_embeddingmodel") == [model], PATIENCE_SECONDS)
    vectors = stage.sql("SELECT ARRAY[count(*), count(DISTINCT memory_id)] FROM memories_chunk")
    expect("Vectors, and memories with one", vectors, [stage.sql("SELECT count(*) FROM memories_memory")] * 2)
    stage.wait_until_whole()
    answer = stage.insist("POST", "/recall", json={"query": "whose home is Graz", "scopes": ["*"], "mode": "vectors"})
    expect("Recall by meaning", (answer["degraded"], "Graz" in answer["results"][0]["content"]), ([], True))


def _expect_memories(stage: Stage, scope: str, size: int) -> None:
    expect("Memories", stage.count("memories_memory", scope), size)
    expect("Vectors", stage.count("memories_chunk", scope), size)
