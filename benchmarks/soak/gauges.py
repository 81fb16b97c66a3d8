"""The server's memory, open files and connections over time, and whether they stay flat."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import median

import psutil

from brainkeep.server.processes import family
from inference.embedding.cache import ONNX_VOCABULARY
from testkit.faults.stage import Stage

Sample = dict[str, float]

# How far the last quarter of a run may stand above the second. The first is for warming up. Postgres's memory is
# only shown: it fills its shared buffers as the data grows.
ALLOWED_GROWTH = {"web MB": 40, "worker MB": 40, "web files": 16, "connections": 6}


def sample(stage: Stage) -> Sample:
    parts = {part: stage.process(part) for part in ("web", "worker", "postgres")}
    taken: Sample = {f"{part} MB": sum(_pss(process)) / 2**20 for part, process in parts.items()}
    taken["worker models"] = sum(_models(parts["worker"]))
    taken["web files"] = parts["web"].num_fds() if parts["web"] else 0
    taken["connections"] = stage.sql("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
    taken["queued tasks"] = stage.sql("SELECT count(*) FROM django_q_ormq")
    return taken


def quarters(samples: Sequence[Sample]) -> list[Sample]:
    """The medians of each."""
    parts = [samples[len(samples) * index // 4 : len(samples) * (index + 1) // 4] for index in range(4)]
    return [{name: median(each[name] for each in part) for name in part[0]} for part in parts]


def growth(samples: Sequence[Sample]) -> list[str]:
    _, second, _, last = quarters(samples)
    grown = [name for name, allowed in ALLOWED_GROWTH.items() if last[name] - second[name] > allowed]
    return [f"{name} grew from {second[name]:.0f} to {last[name]:.0f}" for name in grown]


def _models(process: psutil.Process | None) -> Iterator[int]:
    """How many each fork has loaded. Each model maps its vocabulary."""
    for member in family(process) if process else []:
        with suppress(psutil.NoSuchProcess):
            yield sum(each.path.endswith(ONNX_VOCABULARY) for each in member.memory_maps())


def _pss(process: psutil.Process | None) -> Iterator[int]:
    """Pages that forks share count once."""
    for member in family(process) if process else []:
        with suppress(psutil.NoSuchProcess):
            yield member.memory_full_info().pss
