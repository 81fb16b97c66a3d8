"""The health report: the seven metrics of an agent, some scopes or a team."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.utils import timezone

from accounts.access import Actor
from accounts.models import Principal
from core.errors import NotFound
from core.text import shorten
from health import formulas
from health.metrics import consistency, ratings, recency, runs
from health.metrics.base import Metric, MetricTarget

METRICS: dict[str, Callable[[MetricTarget], Metric]] = {
    "freshness": recency.freshness,
    "consolidation_debt": recency.consolidation_debt,
    "importance_calibration": ratings.importance_calibration,
    "emotional_diversity": ratings.emotional_diversity,
    "fact_consistency": consistency.fact_consistency,
    "procedure_health": runs.procedure_health,
    "recording_cadence": recency.recording_cadence,
}


@dataclass(frozen=True)
class Report:
    metrics: dict[str, Metric]

    @property
    def scores(self) -> dict[str, float | None]:
        return {name: metric.score for name, metric in self.metrics.items()}

    @property
    def overall(self) -> float | None:
        return formulas.overall(self.scores)


def report(actor: Actor, scopes: Sequence[str] | None = None, agent: str | None = None) -> Report:
    scope_ids = actor.scopes_to_read(scopes, field="scope")
    return assess(MetricTarget(actor.team, scope_ids, timezone.now(), _find_agent(actor, agent) if agent else None))


def assess(subject: MetricTarget) -> Report:
    return Report({name: measure(subject) for name, measure in METRICS.items()})


def label_of(metric: str) -> str:
    return metric.replace("_", " ").capitalize()


def _find_agent(actor: Actor, name: str) -> Principal:
    agents = Principal.objects.filter(team=actor.team, kind=Principal.Kind.AGENT)
    if agent := agents.filter(name=name.removeprefix("agent:")).first():
        return agent
    raise NotFound(f"Your team has no agent '{shorten(name, 100)}'.")
