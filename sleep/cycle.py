"""One scope's sleep cycle. It can stop after any step, and whoever takes the scope next carries the same run on."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from django.db import IntegrityError
from django.utils import timezone

from accounts import events
from accounts.models import Scope
from core.database import try_lock
from core.outages import as_outage
from memories.consolidation import StepResult
from sleep.models import SleepRun
from sleep.stages import STAGES, Stage, shown

logger = logging.getLogger(__name__)

OnStep = Callable[[StepResult], None]


@dataclass(frozen=True)
class CycleResult:
    # What this call did, which may be only a part of the run.
    outcome: StepResult
    finished: bool
    # Another worker has the scope, so nothing was done.
    busy: bool = False


def sleep(scope: Scope, trigger: str, deadline: float, on_step: OnStep = lambda done: None) -> CycleResult:
    """Work until the cycle ends, or `time.monotonic()` passes the deadline. `on_step` hears what each step did."""
    with try_lock("sleep", str(scope.pk)) as ours:
        if not ours:
            return CycleResult(StepResult(), finished=False, busy=True)
        defaults = {"team_id": scope.team_id, "trigger": trigger}
        try:
            run, _ = SleepRun.objects.get_or_create(scope=scope, finished_at=None, defaults=defaults)
        except IntegrityError:  # The scope has been erased since it was picked.
            return CycleResult(StepResult(), finished=True)
        outcome = StepResult()
        finished = all(_run_stage(stage, scope, run, outcome, deadline, on_step) for stage in STAGES)
        if finished:
            SleepRun.objects.filter(pk=run.pk).update(finished_at=timezone.now())
            _publish(scope, StepResult(Counter(run.counts), run.notes))
        return CycleResult(outcome, finished)


def preview(scope: Scope) -> StepResult:
    outcome = StepResult()
    for stage in STAGES:
        outcome.add(stage.preview(scope))
    return outcome


def _run_stage(
    stage: Stage, scope: Scope, run: SleepRun, outcome: StepResult, deadline: float, on_step: OnStep
) -> bool:
    while True:
        try:
            done = stage.step(scope)
        except Exception as error:  # The other stages, and the other scopes, must still get their turn.
            if as_outage(error):
                raise
            logger.exception("The %s stage failed in scope %s", stage.name, scope.pk)
            done = StepResult(notes=[f"The {stage.name} stage failed. The server's log has the details."])
            if stage.cursor:
                stage.cursor.postpone(scope)
        if done.counts or done.notes:
            outcome.add(done)
            _report(run, done)
            on_step(done)
            _publish(scope, done)
        if not done.counts:
            return True
        if time.monotonic() > deadline:
            return False


def _publish(scope: Scope, done: StepResult) -> None:
    """Sleep that only looked is no news for an open page."""
    if done.notes or any(shown(done.counts).values()):
        events.scope_changed(scope)


def _report(run: SleepRun, done: StepResult) -> None:
    total = StepResult(Counter(run.counts), run.notes)
    total.add(done)
    run.counts, run.notes = dict(total.counts), total.notes
    # Not `save`: the scope may have been erased meanwhile, and its reports with it.
    SleepRun.objects.filter(pk=run.pk).update(counts=run.counts, notes=run.notes)
