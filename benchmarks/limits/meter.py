"""The processor time and memory that a server spends on something. Unlike the clock, they ignore other programs."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from brainkeep.server.processes import family
from testkit.server import Server

SAMPLE_SECONDS = 0.005


@dataclass(frozen=True)
class Cost:
    refused: bool
    seconds: float
    cpu_seconds: float
    # The most that one of the web and worker processes held above what it held at `Meter.rest`.
    megabytes: float


class Meter:
    def __init__(self, server: Server) -> None:
        assert server.process
        self._server = server
        children = psutil.Process(server.process.pid).children()
        [self._web] = [child for child in children if "config.asgi:application" in child.cmdline()]
        self._workers = [each for child in children if "qcluster" in child.cmdline() for each in family(child)]
        self.rest()

    def rest(self) -> None:
        self._resting = {process: process.memory_info().rss for process in [self._web, *self._workers]}

    @contextmanager
    def without_worker(self) -> Iterator[None]:
        """Or what it does with one request's memories would be counted towards the next."""
        for process in self._workers:
            process.suspend()
        try:
            yield
        finally:
            for process in self._workers:
                process.resume()

    def measure(self, send: Callable[[], bool]) -> Cost:
        done, growths = threading.Event(), [self._growth()]

        def watch() -> None:
            while not done.wait(SAMPLE_SECONDS):
                growths.append(self._growth())

        watcher = threading.Thread(target=watch)
        before, start = self._cpu(), time.monotonic()
        watcher.start()
        try:
            refused = send()
        finally:
            seconds = time.monotonic() - start
            done.set()
            watcher.join()
        cpu_seconds = sum(spent - before.get(process, 0) for process, spent in self._cpu().items())
        return Cost(refused, seconds, cpu_seconds, max(*growths, self._growth(), 0) / 10**6)

    def _growth(self) -> int:
        return max(process.memory_info().rss - resting for process, resting in self._resting.items())

    def _cpu(self) -> dict[psutil.Process, float]:
        postmaster = self._server.postmaster()
        assert postmaster
        spent = {}
        for process in [self._web, *self._workers, *postmaster.children()]:
            with suppress(psutil.NoSuchProcess):
                if "autovacuum" not in " ".join(process.cmdline()):
                    spent[process] = sum(process.cpu_times()[:2])
        return spent
