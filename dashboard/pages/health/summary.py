"""The health summary: the scores of the chosen scopes, ready to show."""

from dataclasses import dataclass
from typing import NamedTuple

from dashboard.cache import remembered
from dashboard.charts import Tone
from dashboard.page_request import PageRequest
from health.formulas import NEEDS_NOTHING_FROM
from health.report import Report, label_of, report

POOR_BELOW = 5
VERDICTS = {"good": "Healthy", "warn": "Needs a look", "bad": "Needs mending", "quiet": "Too little data"}


class Score(NamedTuple):
    name: str
    label: str
    score: float | None
    tone: Tone


@dataclass(frozen=True)
class HealthSummary:
    overall: float | None
    tone: Tone
    verdict: str
    metrics: list[Score]


def glance(visit: PageRequest) -> HealthSummary:
    return summed_up(current_report(visit))


def current_report(visit: PageRequest, agent: str | None = None) -> Report:
    return remembered(visit, lambda: report(visit.actor, visit.scopes, agent), "health", agent or "")


def summed_up(found: Report) -> HealthSummary:
    scores = [Score(name, label_of(name), score, tone_of(score)) for name, score in found.scores.items()]
    return HealthSummary(found.overall, tone_of(found.overall), VERDICTS[tone_of(found.overall)], scores)


def tone_of(score: float | None) -> Tone:
    if score is None:
        return "quiet"
    return "good" if score >= NEEDS_NOTHING_FROM else "bad" if score < POOR_BELOW else "warn"
