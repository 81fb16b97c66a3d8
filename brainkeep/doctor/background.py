"""Checks of the worker and its work. They ask the database, so the worker may be on any machine."""

from datetime import timedelta
from importlib import import_module
from typing import Any

from django.apps import apps
from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from django.utils.module_loading import module_has_submodule
from django_q.models import Failure, OrmQ, Schedule

from accounts.jobs import OPEN_STATES
from accounts.models import Job
from brainkeep.doctor.findings import Finding, failure, fine, span, warning
from core import heartbeat
from core.release import VERSION
from core.schedules import Every

OVERDUE = timedelta(minutes=5)
# A worker first looks at the schedules after 30 seconds.
STARTING_SECONDS = 90
# A job notes each slice, and no task may run for more than five minutes.
STUCK = timedelta(minutes=15)
RECENT = timedelta(days=1)
SEE_WORKER = "See that a worker is running, and read its log."


def worker() -> Finding:
    if not (workers := heartbeat.workers()):
        return failure(
            "None is connected, so nothing is imported, embedded later or slept on.",
            "Start `brainkeep serve`, or `brainkeep worker`.",
        )
    alive = [each for each in workers if each.is_alive]
    if silent := [f"{each.name} for {span(each.quiet_seconds)}" for each in workers if not each.is_alive]:
        return (warning if alive else failure)(f"Silent: {', '.join(silent)}.", "Restart it, and read its log.")
    if others := [f"{each.name} runs {each.version}" for each in alive if each.version != VERSION]:
        return warning(f"This is {VERSION}, but {', '.join(others)}.", "Upgrade and restart them all.")
    return fine(f"At work: {', '.join(each.name for each in alive)}.")


def schedules() -> Finding:
    declared = _declared()
    installed = {each.func: each for each in Schedule.objects.filter(func__in=[every.function for every in declared])}
    if missing := [every.name for every in declared if every.function not in installed]:
        return failure(f"Missing: {'; '.join(missing)}.", "`brainkeep migrate` puts them back, as does a start.")
    running = [each for each in installed.values() if each.repeats and each.next_run]
    now = timezone.now()
    if overdue := [each for each in running if each.next_run < now - OVERDUE]:
        oldest = min(overdue, key=lambda each: each.next_run)
        late = span((now - oldest.next_run).total_seconds())
        message = f"{len(overdue)} of {len(declared)} overdue, {oldest.name!r} by {late}."
        if (workers := heartbeat.workers()) and all(each.connected_seconds < STARTING_SECONDS for each in workers):
            return warning(message, "The worker has only just started. Ask again in a minute.")
        return failure(message, SEE_WORKER)
    if stopped := [each.name for each in installed.values() if each not in running]:
        return warning(f"Switched off: {'; '.join(stopped)}.", "To resume one, set its repeats to -1 in the admin.")
    return fine(f"All {len(declared)} are on time.")


def jobs() -> Finding:
    now = timezone.now()
    open_jobs = Job.objects.filter(state__in=OPEN_STATES)
    if stuck := _tally(open_jobs.filter(updated_at__lt=now - STUCK), "kind"):
        return failure(f"Stuck for over {span(STUCK.total_seconds())}: {stuck}.", SEE_WORKER)
    # Only a warning, as a user's bad file fails a job too.
    if failed := _tally(Job.objects.filter(state=Job.State.FAILED, updated_at__gt=now - RECENT), "kind"):
        return warning(f"Failed in the last day: {failed}.", "The admin's list of jobs gives each one's reason.")
    return fine(f"{open_jobs.count():,} open, none stuck, and none failed in the last day.")


def tasks() -> Finding:
    now = timezone.now()
    queue = OrmQ.objects.filter(lock__lte=now).aggregate(count=Count("pk"), since=Min("lock"))
    if queue["count"] and queue["since"] < now - STUCK:
        waited = span((now - queue["since"]).total_seconds())
        return warning(f"{queue['count']:,} waiting, the oldest for {waited}.", f"{SEE_WORKER} Or add another.")
    if failed := _tally(Failure.objects.filter(stopped__gt=now - RECENT), "func"):
        return warning(f"Failed in the last day: {failed}.", "The worker's log has the reasons.")
    return fine(f"{queue['count']:,} waiting, and none failed in the last day.")


def _declared() -> list[Every]:
    with_tasks = [app for app in apps.get_app_configs() if module_has_submodule(app.module, "tasks")]
    return [every for app in with_tasks for every in getattr(import_module(f"{app.name}.tasks"), "SCHEDULES", ())]


def _tally(rows: QuerySet[Any], field: str) -> str:
    """Kinds and counts alone, since a reason may quote what a user sent."""
    counts = rows.values_list(field).annotate(count=Count("pk")).order_by(field)
    return ", ".join(f"{name} ({count:,})" for name, count in counts)
