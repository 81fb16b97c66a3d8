"""One scope's sleep cycle. It can stop after any step, and whoever takes the scope next carries the same run on."""

import logging
import time
from collections import Counter
from dataclasses import dataclass

from django.db import IntegrityError
from django.utils import timezone

from accounts import events
from accounts.models import Scope
from core.database import try_lock
from core.outages import as_outage
from memories.consolidation import Outcome
from sleep.models import SleepRun
from sleep.stages import STAGES, Stage, shown

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Slept:
    # What this call did, which may be only a part of the run.
    outcome: Outcome
    finished: bool
    # Another worker has the scope, so nothing was done.
    busy: bool = False


def sleep(scope: Scope, trigger: str, deadline: float) -> Slept:
    """Work until the cycle ends, or `time.monotonic()` passes the deadline."""
    with try_lock("sleep", str(scope.pk)) as ours:
        if not ours:
            return Slept(Outcome(), finished=False, busy=True)
        defaults = {"team_id": scope.team_id, "trigger": trigger}
        try:
            run, _ = SleepRun.objects.get_or_create(scope=scope, finished_at=None, defaults=defaults)
        except IntegrityError:  # The scope has been erased since it was picked.
            return Slept(Outcome(), finished=True)
        outcome = Outcome()
        finished = all(_run_stage(stage, scope, run, outcome, deadline) for stage in STAGES)
        if finished:
            SleepRun.objects.filter(pk=run.pk).update(finished_at=timezone.now())
            _publish(scope, Outcome(Counter(run.counts), run.notes))
        return Slept(outcome, finished)


def preview(scope: Scope) -> Outcome:
    outcome = Outcome()
    for stage in STAGES:
        outcome.add(stage.preview(scope))
    return outcome


def _run_stage(stage: Stage, scope: Scope, run: SleepRun, outcome: Outcome, deadline: float) -> bool:
    while True:
        try:
            done = stage.step(scope)
        except Exception as error:  # The other stages, and the other scopes, must still get their turn.
            if as_outage(error):
                raise
            logger.exception("The %s stage failed in scope %s", stage.name, scope.pk)
            done = Outcome(notes=[f"The {stage.name} stage failed. The server's log has the details."])
        if done.counts or done.notes:
            outcome.add(done)
            _report(run, done)
            _publish(scope, done)
        if not done.counts:
            return True
        if time.monotonic() > deadline:
            return False


def _publish(scope: Scope, done: Outcome) -> None:
    """Sleep that only looked is no news for an open page."""
    if done.notes or any(shown(done.counts).values()):
        events.scope_changed(scope)


def _report(run: SleepRun, done: Outcome) -> None:
    total = Outcome(Counter(run.counts), run.notes)
    total.add(done)
    run.counts, run.notes = dict(total.counts), total.notes
    # Not `save`: the scope may have been erased meanwhile, and its reports with it.
    SleepRun.objects.filter(pk=run.pk).update(counts=run.counts, notes=run.notes)
