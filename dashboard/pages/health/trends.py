"""Charts of the daily scores and of emotions."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Avg, FloatField, Max
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from dashboard.cache import remembered
from dashboard.charts import Series, time_chart
from dashboard.page_request import PageRequest
from dashboard.pages.health.summary import HealthSummary, Score, tone_of
from health import snapshots
from health.models import Snapshot
from health.report import METRICS, label_of
from memories.emotion.trends import DayRange, emotions_over
from memories.models import Memory

SCORE_SPAN = (0, 10)
WEAKEST_SCOPES = 5


@dataclass(frozen=True)
class ScopeScores:
    name: str
    overall: float
    lowest: Score


def score_trends(visit: PageRequest, days: int, glance: HealthSummary) -> dict[str, dict[str, Any]]:
    """By metric, and `overall`. Snapshots are per scope, so several scopes give their mean."""
    means = {name: Avg(Cast(KT(f"scores__{name}"), FloatField())) for name in METRICS}
    by_day = snapshots.history(visit.actor, visit.scopes, days).values("day").annotate(mean=Avg("overall"), **means)
    newest = Snapshot.objects.aggregate(newest=Max("pk"))["newest"]
    rows: list[Any] = remembered(visit, lambda: list(by_day.order_by("day")), "trends", days, newest)
    lines = {each.name: Series(each.label, [row[each.name] for row in rows], tone=each.tone) for each in glance.metrics}
    lines["overall"] = Series("Overall", [row["mean"] for row in rows], "area")
    return {
        name: time_chart([row["day"] for row in rows], [line], span=SCORE_SPAN)
        for name, line in lines.items()
        if any(line.values)
    }


def weakest_scopes(visit: PageRequest) -> list[ScopeScores]:
    # Two days, since today's may be yet to come.
    latest = snapshots.history(visit.actor, visit.scopes, 2).order_by("scope", "-day").distinct("scope")
    rows = Snapshot.objects.filter(pk__in=latest.values("pk")).select_related("scope").order_by("overall", "pk")
    return [ScopeScores(row.scope.name, row.overall, _lowest(row.scores)) for row in rows[:WEAKEST_SCOPES]]


def mood(visit: PageRequest, days: int, agent: str | None) -> dict[str, Any]:
    memories = Memory.objects.live().filter(team=visit.team, scope__in=visit.scope_ids)
    if agent:
        memories = memories.filter(author__kind="agent", author__name=agent.removeprefix("agent:"))
    return remembered(
        visit, lambda: emotions_over(memories, DayRange.latest(days, visit.team.zone)), "mood", days, agent
    )


def mood_chart(found: dict[str, Any]) -> dict[str, Any]:
    known = {each["date"]: each for each in found["days"]}
    days = [found["since"] + timedelta(offset) for offset in range((found["until"] - found["since"]).days + 1)]
    valences, arousals = ([known.get(day, {}).get(name) for day in days] for name in ("valence", "arousal"))
    return time_chart(days, [Series("Valence", valences), Series("Arousal", arousals, "dashed", "teal")], span=(-1, 1))


def _lowest(scores: dict[str, float | None]) -> Score:
    score, name = min((score, name) for name, score in scores.items() if score is not None)
    return Score(name, label_of(name), score, tone_of(score))
