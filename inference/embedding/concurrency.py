"""Concurrency limits and micro-batching: sharing the cores among all that runs a model in this process.

Batches run side by side, which scales better than splitting each among all the cores.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from core import turns

Item = TypeVar("Item")

# Tokens in a batch, padding included. Larger ones outgrow the CPU's cache, and are slower.
BATCH_TOKENS = 256
# Concurrent requests and Postgres want cores too, and each lane keeps memory of its own.
MOST_LANES = 4
LANES = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, MOST_LANES)

# Or the tokenizer would wake a thread on every core for each few texts.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")

_pool = ThreadPoolExecutor(LANES, "model")


def run(
    model: Callable[[list[Item]], np.ndarray], items: Sequence[Item], tokens: Sequence[int], *, side_by_side: bool
) -> np.ndarray:
    """The model's rows for at least one item, in order.

    A single batch runs at once. Longer calls take turns in the lanes, so that none waits for the end of another.
    Beside other teams, a write keeps to one core and pauses for their reads.
    """
    batches = list(_batches(tokens))
    inputs = [[items[row] for row in rows] for rows in batches]
    outputs = _in_turn(model, inputs, side_by_side=side_by_side) if len(inputs) > 1 else map(model, inputs)
    return np.concatenate(list(outputs))[np.argsort(np.concatenate(batches))]


def _batches(tokens: Sequence[int]) -> Iterator[list[int]]:
    """Rows of similar length together, so that little work goes into padding."""
    batch: list[int] = []
    for row in sorted(range(len(tokens)), key=tokens.__getitem__):
        if batch and (len(batch) + 1) * tokens[row] > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(row)
    yield batch


def _in_turn(
    model: Callable[[list[Item]], np.ndarray], batches: list[list[Item]], *, side_by_side: bool
) -> Iterator[np.ndarray]:
    running: deque[Future[np.ndarray]] = deque()
    for batch in batches:
        in_lanes = side_by_side and not turns.is_shared()
        # One more than there are lanes, so that a lane which comes free finds work.
        while len(running) > (LANES if in_lanes else 0):
            yield running.popleft().result()
        turns.give_way()
        if in_lanes:
            running.append(_pool.submit(model, batch))
        else:
            yield model(batch)
    yield from (each.result() for each in running)


@dataclass
class _Group:
    texts: list[str] = field(default_factory=list)
    rows: Future[np.ndarray] = field(default_factory=Future)


class MicroBatcher:
    """Runs single texts from many threads. While a core is free a text runs at once, and so always gives the same row.

    Those that arrive while all are busy run together as soon as one comes free.
    """

    def __init__(self, model: Callable[[list[str]], np.ndarray]) -> None:
        self._model = model
        self._free = threading.Semaphore(LANES)
        self._lock = threading.Lock()
        self._waiting = _Group()

    def __call__(self, text: str) -> np.ndarray:
        if self._free.acquire(blocking=False):
            try:
                return self._model([text])
            finally:
                self._free.release()
        with self._lock:
            group, place = self._waiting, len(self._waiting.texts)
            group.texts.append(text)
        if place == 0:
            self._lead(group)
        return group.rows.result()[place : place + 1]

    def _lead(self, group: _Group) -> None:
        with self._free:
            with self._lock:
                self._waiting = _Group()
            try:
                group.rows.set_result(self._model(group.texts))
            except BaseException as error:  # The others in the group must not wait for ever.
                group.rows.set_exception(error)


def _start_afresh_after_fork() -> None:
    global _pool
    _pool = ThreadPoolExecutor(LANES, "model")


os.register_at_fork(after_in_child=_start_afresh_after_fork)
