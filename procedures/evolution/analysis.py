"""Failure analysis: what a procedure's failures have in common. Pure but for the embedding model."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any

from core.text import shorten
from inference.embedding import Embedder
from language.secrets import mask
from procedures.evolution.clusters import gist, name_clusters
from procedures.steps import Failure, Step

MIN_REPEATS = 2
EXAMPLES = 3
EXAMPLE_CHARS = 200


@dataclass(frozen=True)
class RepeatOffender:
    step: int
    step_id: str
    text: str
    count: int
    new_count: int


@dataclass(frozen=True)
class BrittleChain:
    steps: list[int]
    step_ids: list[str]
    count: int
    new_count: int


@dataclass(frozen=True)
class ErrorCluster:
    name: str
    steps: list[int]
    step_ids: list[str]
    count: int
    new_count: int
    examples: list[str]


@dataclass(frozen=True)
class Patterns:
    repeat_offenders: list[RepeatOffender] = field(default_factory=list)
    brittle_chains: list[BrittleChain] = field(default_factory=list)
    error_clusters: list[ErrorCluster] = field(default_factory=list)
    # From each error's text to the name of its cluster.
    cluster_of: dict[str, str] = field(default_factory=dict)

    def as_json(self) -> dict[str, list[dict[str, Any]]]:
        names = ("repeat_offenders", "brittle_chains", "error_clusters")
        return {name: [asdict(entry) for entry in getattr(self, name)] for name in names}


def owners(steps: list[Step]) -> dict[str, str]:
    """The step that each step's failures count against: itself, or for a guard the step that it protects."""
    own = {step.id for step in steps if not step.guards}
    return {step.id: step.guards or step.id for step in steps if (step.guards or step.id) in own}


def analyse(steps: list[Step], failures: list[Failure], embedder: Embedder | None) -> Patterns:
    """Failures come oldest first. Each list of the answer has the most frequent first."""
    owner = owners(steps)
    numbers = {step.id: number for number, step in enumerate(steps, 1) if not step.guards}
    cluster_of = name_clusters([failure.error for failure in failures], embedder)
    by_step: dict[str, list[Failure]] = defaultdict(list)
    by_cluster: dict[str, list[Failure]] = defaultdict(list)
    for failure in failures:
        if failure.step_id in owner:
            by_step[owner[failure.step_id]].append(failure)
        if failure.error in cluster_of:
            by_cluster[cluster_of[failure.error]].append(failure)

    offenders = [
        RepeatOffender(number, step_id, mask(steps[number - 1].text), *_counts(by_step[step_id]))
        for step_id, number in numbers.items()
        if len(by_step.get(step_id, ())) >= MIN_REPEATS
    ]
    stretches = [list(ids) for failing, ids in groupby(numbers, by_step.__contains__) if failing]
    chains = [
        BrittleChain([numbers[one] for one in ids], ids, *_counts([each for one in ids for each in by_step[one]]))
        for ids in stretches
        if len(ids) > 1
    ]
    clusters = []
    for name, members in by_cluster.items():
        hit = {owner.get(failure.step_id) for failure in members}
        ids = [step_id for step_id in numbers if step_id in hit]
        clusters.append(ErrorCluster(name, [numbers[one] for one in ids], ids, *_counts(members), _examples(members)))
    return Patterns(
        sorted(offenders, key=lambda entry: -entry.count),
        sorted(chains, key=lambda entry: -entry.count),
        sorted(clusters, key=lambda entry: -entry.count),
        cluster_of,
    )


def _counts(failures: list[Failure]) -> tuple[int, int]:
    return len(failures), sum(failure.is_new for failure in failures)


def _examples(failures: list[Failure]) -> list[str]:
    return list(dict.fromkeys(shorten(gist(one.error), EXAMPLE_CHARS) for one in reversed(failures)))[:EXAMPLES]
