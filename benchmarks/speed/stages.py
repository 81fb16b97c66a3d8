"""What happens to one data folder. Each stage has a process of its own, and imports models once Django is set up."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from benchmarks.speed.plan import Figures, Plan, django_on, model_settings
from testkit.server import Server

T = TypeVar("T")


def apart(stage: Callable[[Plan], T], plan: Plan) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(stage, plan).result()


def build(plan: Plan) -> None:
    plan.folder.mkdir(parents=True, exist_ok=True)
    with django_on(plan.folder):
        from benchmarks.speed import store

        store.prepare(plan)


def measure(plan: Plan) -> Figures:
    server = Server(plan.folder, **model_settings())
    try:
        began = time.perf_counter()
        server.start()
        figures = {"start": time.perf_counter() - began} if "rest" in plan.parts else {}
        with django_on(plan.folder):
            from benchmarks.speed import bench, exactness, knowledge, pages, reads, writes

            parts = {**reads.PARTS, **writes.PARTS, "exact": exactness.measure, "pages": pages.measure}
            parts["facts"] = knowledge.measure
            with bench.opened(plan, server) as opened:
                for part in plan.parts:
                    print(f"Measuring {part} in {plan.folder.name}.", flush=True)
                    opened.settle()
                    figures |= parts[part](opened)
        return figures
    finally:
        server.close()
