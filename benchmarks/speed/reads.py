"""The parts that only recall."""

import itertools
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from benchmarks.speed.bench import Bench, floor_figures, spread, timed
from benchmarks.speed.plan import BIG, MIDDLE, RARE_TAG, SMALL, Figures

CLIENTS = (1, 8)


def recall(bench: Bench) -> Figures:
    return _latency(bench, "recall", BIG)


def small(bench: Bench) -> Figures:
    figures = _latency(bench, "small", SMALL)
    if MIDDLE in bench.plan.scopes:
        figures |= _latency(bench, "middle", MIDDLE) | _latency(bench, "tag", BIG, tags=[RARE_TAG])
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


def _latency(bench: Bench, name: str, scope: str, **options: Any) -> Figures:
    bench.warm_up(scope, **options)
    floors, recalls, answers = [], [], []
    for question in itertools.islice(bench.questions(scope, name), bench.plan.samples):
        recalls.append(timed(lambda asked: answers.append(bench.recall(scope, asked, **options)), question))
        floors.append(bench.floor(question))
    empty = 100 * float(np.mean([not answer["results"] for answer in answers]))
    return spread(name, recalls) | floor_figures(name, floors) | {f"{name} empty": empty}


PARTS = {"recall": recall, "stages": stages, "small": small, "clients": clients, "rest": rest}
