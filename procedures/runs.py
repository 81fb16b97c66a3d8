"""Runs: recording how a procedure went, and which of its failures still wait for an answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count, F, Max, Q, QuerySet

from accounts import audit, storage
from accounts.access import Actor
from accounts.models import Level
from core.errors import Invalid
from procedures.evolution import due
from procedures.known_failures import index_failures
from procedures.lookup import find_version
from procedures.models import Procedure, Run
from procedures.versions import lock_procedure, require_in_use

# Fewer could be bad luck.
FAILURES_TO_EVOLVE = 3


@dataclass(frozen=True)
class Tally:
    successes: int = 0
    failures: int = 0
    new_failures: int = 0
    last_outcome: str | None = None
    last_run_at: datetime | None = None


@transaction.atomic
def record_run(
    actor: Actor,
    procedure: Procedure,
    outcome: str,
    *,
    step: int | None = None,
    error: str = "",
    fix: str = "",
    version: int | None = None,
) -> Run:
    """`step` counts from 1 in the version that ran, which by default is the latest."""
    actor.require(Level.WRITE, procedure.scope)
    procedure = lock_procedure(procedure)
    require_in_use(procedure)
    ran = find_version(procedure, version or procedure.version)
    steps = ran.steps
    if step is not None and not 1 <= step <= len(steps):
        why = f"Version {ran.number} of '{procedure.slug}' has no step {step}. Use a number from 1 to {len(steps)}."
        raise Invalid.field("step", why)
    run = Run.objects.create(
        team_id=procedure.team_id,
        scope=procedure.scope,
        author=actor.principal,
        procedure=procedure,
        version=ran,
        outcome=outcome,
        step=step,
        step_id=steps[step - 1].id if step else "",
        error=error,
        fix=fix,
    )
    if error or fix:
        storage.enforce_cap(actor.team)
        index_failures(procedure)
    audit.record(actor, "procedure.run", procedure=procedure.uid, version=ran.number, outcome=outcome)
    due.mark(procedure, at_once=outcome == Run.Outcome.FAILURE and should_evolve(procedure))
    return run


def all_new_failures() -> QuerySet[Run]:
    """Of every procedure: those since its steps last changed, in a version that has the steps it has now.

    Those that came while an evolution was being drafted or waited for approval count too, as it did not know of them.
    """
    return Run.objects.filter(
        Q(procedure__versions__steps_digest=F("version__steps_digest")) | Q(pk__lte=F("procedure__carried_up_to")),
        outcome=Run.Outcome.FAILURE,
        pk__gt=F("procedure__answered_up_to"),
        procedure__versions__number=F("procedure__version"),
    )


def new_failures(procedure: Procedure) -> QuerySet[Run]:
    return all_new_failures().filter(procedure=procedure).order_by("pk")


def should_evolve(procedure: Procedure, new: int | None = None) -> bool:
    """`new` is the number of its new failures, where that is known already."""
    new = new_failures(procedure).count() if new is None else new
    return procedure.retired_at is None and new >= FAILURES_TO_EVOLVE


def tallies(procedures: Sequence[Procedure]) -> dict[int, Tally]:
    """By the procedure's id, in three queries for any number of them."""
    runs = Run.objects.filter(procedure__in=procedures).values_list("procedure")
    totals = list(runs.annotate(Count("pk"), failed=Count("pk", filter=Q(outcome=Run.Outcome.FAILURE)), last=Max("pk")))
    new = dict(all_new_failures().filter(procedure__in=procedures).values_list("procedure").annotate(Count("pk")))
    last_runs = Run.objects.only("outcome", "created_at").in_bulk([row[-1] for row in totals])
    return {procedure.pk: Tally() for procedure in procedures} | {
        pk: Tally(count - failed, failed, new.get(pk, 0), last_runs[last].outcome, last_runs[last].created_at)
        for pk, count, failed, last in totals
        if last in last_runs
    }
