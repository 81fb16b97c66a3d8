"""Scheduling: which scopes should sleep. A scope in which nothing has happened costs no more than its
row in one query.
"""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Scope
from facts.models import Assertion, UnreadByLlm
from memories.models import ReflectionProgress, Unconsolidated, Usage
from sleep.models import SleepRun
from sleep.stages import STAGES

# The worker looks once a minute, so a scope sleeps about a minute after its last write.
IDLE_FOR = timedelta(seconds=40)
# A scope that is never idle must not put its backlog off for ever.
LONGEST_WAIT = timedelta(minutes=10)
# The nightly sleep sees to a write within this time.
RECENT = timedelta(days=2)


def idle(now: datetime) -> QuerySet[Scope]:
    """Those with a backlog and no recent write, with facts to draw afresh, or whose cycle was cut short."""
    return Scope.objects.filter(
        Q(_has_backlog(), last_write_at__lte=now - IDLE_FOR)
        | Q(pk__in=Unconsolidated.objects.filter(since__lte=now - LONGEST_WAIT).values("scope"))
        | _is_unfinished(now)
    )


def on_demand(now: datetime) -> Q:
    """For a sleep that names no scope: top-level scopes, and sub-scopes in which there may be something to do."""
    slept_since = SleepRun.objects.filter(scope=OuterRef("pk"), started_at__gt=OuterRef("last_write_at"))
    return (
        Q(parent=None)
        | Q(~Exists(slept_since), last_write_at__gt=now - RECENT)
        | Q(pk__in=ReflectionProgress.objects.filter(look_again_at__lte=now).values("scope"))
        | Q(pk__in=Usage.objects.filter(check_at__lte=now).values("memory__scope"))
        | _is_unfinished(now)
        | _has_backlog()
    )


def nightly(began: datetime) -> QuerySet[Scope]:
    """Those that have not slept since the night began, and in which there may be something to do."""
    runs = SleepRun.objects.filter(scope=OuterRef("pk")).exclude(finished_at=None)
    written = Q(last_write_at__gt=began - RECENT)
    worth_a_look = Q(pk__in=ReflectionProgress.objects.filter(look_again_at__lte=began).values("scope"))
    return Scope.objects.filter(
        written | worth_a_look | Q(pk__in=Unconsolidated.objects.values("scope")),
        ~Exists(runs.filter(finished_at__gte=began)),
    )


def _has_backlog() -> Q:
    condition = Q(pk__in=Unconsolidated.objects.values("scope"))
    for stage in STAGES:
        if stage.cursor:
            condition |= stage.cursor.is_behind()
    return condition


def _is_unfinished(now: datetime) -> Q:
    return (
        Q(pk__in=Assertion.objects.by_old_rules().values("scope"))
        | Q(pk__in=UnreadByLlm.objects.filter(retry_at__lte=now).values("scope"))
        | Q(pk__in=SleepRun.objects.filter(finished_at=None).values("scope"))
    )
