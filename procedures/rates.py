"""Success rates: each version's, how sure that is, and whether it fell."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import sqrt

from django.db.models import Count, Q

from procedures.models import Procedure, Run

# The normal quantile of a two-sided 95% interval.
Z = 1.959964
# Runs fail in bursts, as in an outage, so fewer than this say too little however the interval looks.
FEWEST_RUNS = 5


@dataclass(frozen=True)
class Tally:
    runs: int = 0
    successes: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.runs + other.runs, self.successes + other.successes)

    @property
    def rate(self) -> float | None:
        return self.successes / self.runs if self.runs else None


@dataclass(frozen=True)
class Rate:
    runs: int
    successes: int
    rate: float | None
    low: float
    high: float
    worse_than_parent: bool
    # The last version before it with other steps. An edit of the title alone does not start a new comparison.
    parent: int | None
    # What is compared: the runs of neighbouring versions with the same steps, here and at the parent.
    pooled: Tally
    parent_pooled: Tally


def wilson(successes: int, runs: int) -> tuple[float, float]:
    """The 95% score interval (Wilson, 1927), which holds up with few runs and at rates of 0 and 1."""
    if not runs:
        return 0.0, 1.0
    centre = (successes + Z**2 / 2) / (runs + Z**2)
    half = Z * sqrt(successes * (runs - successes) / runs + Z**2 / 4) / (runs + Z**2)
    return centre - half if successes else 0.0, centre + half if successes < runs else 1.0


def clearly_worse(child: Tally, parent: Tally) -> bool:
    """The intervals must not overlap. That is stricter than a 5% test, because it is asked anew after every run."""
    if min(child.runs, parent.runs) < FEWEST_RUNS:
        return False
    return wilson(child.successes, child.runs)[1] < wilson(parent.successes, parent.runs)[0]


def rates_of(versions: Sequence[tuple[int, Sequence[str], Tally]]) -> dict[int, Rate]:
    """From each version's number, step texts and runs, oldest first."""
    rates, parent, before = {}, None, Tally()
    for _, alike in groupby(versions, key=lambda version: version[1]):
        tallies = {number: tally for number, _, tally in alike}
        pooled = sum(tallies.values(), Tally())
        worse = clearly_worse(pooled, before)
        for number, own in tallies.items():
            low, high = wilson(own.successes, own.runs)
            rates[number] = Rate(own.runs, own.successes, own.rate, low, high, worse, parent, pooled, before)
        parent, before = max(tallies), pooled
    return rates


def version_rates(procedure: Procedure) -> dict[int, Rate]:
    """By version number, for every version. Two queries."""
    counts = procedure.runs.values_list("version").annotate(
        runs=Count("pk"), successes=Count("pk", filter=Q(outcome=Run.Outcome.SUCCESS))
    )
    tallies = {version: Tally(runs, successes) for version, runs, successes in counts}
    versions = procedure.versions.order_by("number").values_list("pk", "number", "step_data")
    return rates_of(
        [(number, [step["text"] for step in steps], tallies.get(pk, Tally())) for pk, number, steps in versions]
    )
