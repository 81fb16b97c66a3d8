"""A procedure's failures, sorted under the steps at which they happened."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Case, Count, F, Max, Q, QuerySet, Value, When, Window
from django.db.models.functions import RowNumber

from core.secrets import mask
from procedures.models import Procedure, Run
from procedures.runs import new_failures
from procedures.steps import Step

ERRORS_PER_STEP = 3


@dataclass(frozen=True)
class Error:
    text: str
    count: int
    latest_fix: str


@dataclass
class Failures:
    count: int = 0
    new: int = 0
    # The most frequent first.
    errors: list[Error] = field(default_factory=list)


def by_step(procedure: Procedure, steps: list[Step]) -> dict[str, Failures]:
    """By the step's id, over all versions. Those at no step, or at one that has gone, are under the empty id."""
    place = Case(When(step_id__in=[step.id for step in steps], then=F("step_id")), default=Value(""))

    def placed(runs: QuerySet[Run]) -> Any:
        return runs.order_by().annotate(place=place)

    failed = placed(procedure.runs.filter(outcome=Run.Outcome.FAILURE))
    found: dict[str, Failures] = defaultdict(Failures)
    for id, count in failed.values_list("place").annotate(Count("pk")):
        found[id].count = count
    for id, count in placed(new_failures(procedure)).values_list("place").annotate(Count("pk")):
        found[id].new = count
    errors = failed.exclude(error="", fix="").values("place", "error")
    errors = errors.annotate(times=Count("pk"), last=Max("pk"), fixed=Max("pk", filter=~Q(fix="")))
    rank = Window(RowNumber(), partition_by="place", order_by=["-times", "-last"])
    commonest = list(errors.annotate(rank=rank).filter(rank__lte=ERRORS_PER_STEP).order_by("rank"))
    fixes = dict(procedure.runs.filter(pk__in=[row["fixed"] or 0 for row in commonest]).values_list("pk", "fix"))
    for row in commonest:
        found[row["place"]].errors.append(Error(mask(row["error"]), row["times"], mask(fixes.get(row["fixed"], ""))))
    return dict(found)
