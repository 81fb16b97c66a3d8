"""The parts that only recall."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.speed.bench import Bench, floor_figures, spread, timed
from benchmarks.speed.plan import BIG, MIDDLE, RARE_TAG, SMALL, Figures

CLIENTS = (1, 8)


def ask_recall(bench: Bench, scope: str, question: str, **options: Any) -> bool:
    """Whether it found anything."""
    return bool(bench.recall(scope, question, **options)["results"])


def ask_context(bench: Bench, scope: str, question: str) -> bool:
    return bool(harness.post(bench.client, "/context", query=question, scopes=[scope])["text"])


def recall(bench: Bench) -> Figures:
    return latency(bench, "recall", BIG)


def context(bench: Bench) -> Figures:
    return latency(bench, "context", BIG, ask_context)


def by_id(bench: Bench) -> Figures:
    def get(path: str) -> float:
        return timed(lambda: bench.client.get(path).raise_for_status())

    ids = itertools.cycle(each["id"] for each in bench.recall(BIG, "", n=100)["results"])
    times = [(get(f"/memories/{id}"), get("/me")) for id in itertools.islice(ids, bench.plan.samples)]
    return dict(zip(("by id", "by id floor"), np.median(times, axis=0).tolist(), strict=True))


def small(bench: Bench) -> Figures:
    figures = latency(bench, "small", SMALL)
    if MIDDLE in bench.plan.scopes:
        figures |= latency(bench, "middle", MIDDLE) | latency(bench, "tag", BIG, tags=[RARE_TAG])
    return figures


def stages(bench: Bench) -> Figures:
    """Apart from the timed recalls, since explaining costs time of its own."""
    bench.warm_up(BIG)
    laps = defaultdict(list)
    for question in itertools.islice(bench.questions(BIG, "stages"), bench.plan.samples):
        for stage, milliseconds in bench.recall(BIG, question, explain=True)["explain"]["timings_ms"].items():
            laps[stage].append(milliseconds)
    return {name: value for stage, each in laps.items() for name, value in spread(f"stage {stage}", each).items()}


def clients(bench: Bench) -> Figures:
    def ask(questions: list[str]) -> None:
        with bench.server.client(bench.key) as client:
            for question in questions:
                bench.recall(BIG, question, client)

    bench.warm_up(BIG)
    figures = {}
    for count in CLIENTS:
        questions = list(itertools.islice(bench.questions(BIG, f"clients {count}"), bench.plan.samples))
        began = time.perf_counter()
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(ask, [questions[start::count] for start in range(count)]))
        figures[f"clients {count}"] = len(questions) / (time.perf_counter() - began)
    return figures


def rest(bench: Bench) -> Figures:
    bench.warm_up(BIG)
    bench.settle()
    return {"megabytes": bench.megabytes()}


def latency(bench: Bench, name: str, scope: str, ask: Callable[..., bool] = ask_recall, **options: Any) -> Figures:
    bench.warm_up(scope, ask, **options)
    floors, times, answered = [], [], []
    for question in itertools.islice(bench.questions(scope, name), bench.plan.samples):
        times.append(timed(lambda asked: answered.append(ask(bench, scope, asked, **options)), question))
        floors.append(bench.floor(question))
    return spread(name, times) | floor_figures(name, floors) | {f"{name} empty": 100 - 100 * float(np.mean(answered))}


PARTS = {
    "recall": recall,
    "context": context,
    "by-id": by_id,
    "stages": stages,
    "small": small,
    "clients": clients,
    "rest": rest,
}
