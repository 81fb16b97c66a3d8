"""The parts that write. They are given a copy of the store, so nothing needs undoing."""

import itertools
import json
import time
from collections.abc import Callable, Iterator
from typing import Any

from django.db import transaction
from django.utils import timezone
from django_q.tasks import async_task

from benchmarks import assistant_chats, harness
from benchmarks.speed.bench import Bench, floor_figures, has_work, spread, timed
from benchmarks.speed.plan import BIG, Figures
from core.database import execute
from inference.embedding import registry
from memories.models import Memory, Usage
from memories.vectors.chunks import EMBEDDED_FROM, passages_of
from testkit.server import PATIENCE_SECONDS, wait_until

WARM_UP_WRITES = 5
TURNS_PER_SAMPLE = 5
SAMPLES_PER_ANSWER = 5
ANSWERS_PER_BATCH = 20
IMPORTED_PER_SAMPLE = 10
LONGEST_SAMPLING_SECONDS = 90
PAUSE_BETWEEN_WRITES_SECONDS = 0.05


def new_memories(bench: Bench, seed: str) -> Iterator[dict[str, Any]]:
    return (text.body() for text in bench.material.texts(bench.plan.scopes[BIG], seed))


def remember(bench: Bench, memories: Iterator[dict[str, Any]]) -> float:
    """Milliseconds for one write that was no duplicate."""
    while True:
        memory, began = next(memories), time.perf_counter()
        if not harness.post(bench.client, "/memories", scope=BIG, **memory).get("duplicate"):
            return (time.perf_counter() - began) * 1000


def write(bench: Bench) -> Figures:
    memories = _warmed_up(bench, "write")
    writes, floors = [], []
    for question in itertools.islice(bench.questions(BIG, "write"), bench.plan.samples):
        writes.append(remember(bench, memories))
        floors.append(bench.floor(question))
    return spread("write", writes) | floor_figures("write", floors)


def bulk(bench: Bench) -> Figures:
    """The file's real turns. The model alone and the server take each batch in turn, so that drift hits all."""
    turns = [
        turn | {"session": f"{each.name}-{turn['session']}", "external_id": f"{each.name}-{turn['external_id']}"}
        for each in bench.material.conversations
        for turn in each.memories
    ][: bench.plan.samples * TURNS_PER_SAMPLE]
    _warmed_up(bench, "bulk")
    figures = _rates(bench, "bulk", turns, harness.BATCH, {"empty": "./empty", "big": BIG})
    if bench.plan.answers:
        said = (turn for chat in assistant_chats.read(bench.plan.answers) for turn in chat.memories)
        answers = [{**turn, "external_id": None} for turn in said if turn["role"] == Memory.Role.ASSISTANT]
        wanted = max(bench.plan.samples // SAMPLES_PER_ANSWER, 1)
        figures |= _rates(bench, "bulk long", answers[:wanted], ANSWERS_PER_BATCH, {"empty": "./answers"})
    return figures


def _rates(bench: Bench, name: str, turns: list[dict[str, Any]], size: int, scopes: dict[str, str]) -> Figures:
    """Memories a second: for the model alone on the very chunks that are stored, and into each scope."""
    embedder, spent = bench.encoder.embedder, dict.fromkeys(["model", *scopes], 0.0)
    for start in range(0, len(turns), size):
        batch = turns[start : start + size]
        memories = (Memory(**{field: turn.get(field) or "" for field in EMBEDDED_FROM}) for turn in batch)
        passages = [passage for memory in memories for passage in passages_of(embedder, memory)]
        spent["model"] += timed(embedder.embed_passages, passages)
        for label, scope in scopes.items():
            spent[label] += timed(harness.post, bench.client, "/memories/batch", memories=batch, scope=scope)
    if has_work():
        raise SystemExit("The batches left vectors to the worker, so their rate would mislead.")
    return {f"{name} {label}": 1000 * len(turns) / milliseconds for label, milliseconds in spent.items()}


def busy(bench: Bench) -> Figures:
    """The import goes into the scope that is being asked, and the sleep cycle then works that import off."""
    bench.warm_up(BIG)
    questions = bench.questions(BIG, "busy")
    figures = spread("quiet", [timed(bench.recall, BIG, next(questions)) for _ in range(bench.plan.samples)])

    def ask() -> float:
        return timed(bench.recall, BIG, next(questions))

    memories = itertools.islice(new_memories(bench, "import"), bench.plan.samples * IMPORTED_PER_SAMPLE)
    file = ("memories.jsonl", "\n".join(map(json.dumps, memories)).encode())
    job = bench.client.post("/imports", files={"file": file}, data={"scope": BIG}).raise_for_status().json()["job"]
    figures |= spread("import", _during(bench, job, ask))
    wait_until(lambda: not has_work(), PATIENCE_SECONDS)
    figures |= spread("sleep", _during(bench, harness.post(bench.client, "/sleep", scope=BIG)["job"], ask))
    bench.settle()
    time.sleep(registry.IDLE_SECONDS + 2 * registry.CHECK_SECONDS)
    return figures | {"megabytes after import": bench.megabytes()}


def decay(bench: Bench) -> Figures:
    """The worst case: every memory is active and due, and most of them have faded."""
    memories, scope_id = _warmed_up(bench, "decay"), bench.scope_id(BIG)
    Memory.objects.filter(scope=scope_id, state="archived").update(state="active")
    with transaction.atomic():
        made_due = timezone.now()
        due = Usage.objects.filter(memory__scope=scope_id).update(check_at=made_due)
    execute("VACUUM ANALYZE memories_memory, memories_usage")
    writes: list[float] = []
    began = time.perf_counter()
    async_task("memories.tasks.refresh_decay")
    while not writes or Usage.objects.filter(check_at=made_due).order_by("check_at").exists():
        writes.append(remember(bench, memories))
        time.sleep(PAUSE_BETWEEN_WRITES_SECONDS)
        if time.perf_counter() - began > PATIENCE_SECONDS:
            raise SystemExit(f"The decay refresh had not ended after {PATIENCE_SECONDS} s.")
    figures = {"decay": time.perf_counter() - began, "decay due": due, "decay slowest write": max(writes)}
    archived = Memory.objects.filter(scope=scope_id, state="archived").count()
    # Every row has been rewritten twice, which the later parts must not pay for.
    execute("CLUSTER memories_memory USING memories_memory_pkey")
    execute("VACUUM ANALYZE memories_memory, memories_usage")
    return figures | spread("decay write", writes) | {"decay archived": archived}


def _warmed_up(bench: Bench, seed: str) -> Iterator[dict[str, Any]]:
    memories = new_memories(bench, seed)
    for _ in range(WARM_UP_WRITES):
        remember(bench, memories)
    return memories


def _during(bench: Bench, job: dict[str, Any], sample: Callable[[], float]) -> list[float]:
    """From when the worker takes the job until no work is left, vectors included."""

    def state() -> str:
        now = bench.client.get(f"/jobs/{job['id']}").raise_for_status().json()
        if now["error"]:
            raise SystemExit(f"The {now['kind']} job failed: {now['error']}")
        return now["state"]

    wait_until(lambda: state() != "queued")
    deadline, samples = time.monotonic() + LONGEST_SAMPLING_SECONDS, [sample()]
    while has_work() and time.monotonic() < deadline:
        samples.append(sample())
    state()
    return samples


PARTS = {"write": write, "bulk": bulk, "busy": busy, "decay": decay}
