"""Scheduling: which scopes should sleep. A scope in which nothing has happened costs no more than its
row in one query.
"""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Scope
from facts.models import Assertion, UnreadByLlm
from memories.models import ReflectionProgress, Unconsolidated
from sleep.models import SleepRun
from sleep.stages import STAGES

# The worker looks once a minute, so a scope sleeps about a minute after its last write.
IDLE_FOR = timedelta(seconds=40)
# A scope that is never idle must not put its backlog off for ever.
LONGEST_WAIT = timedelta(minutes=10)


def idle(now: datetime) -> QuerySet[Scope]:
    """Those with a backlog and no recent write, with facts to draw afresh, or whose cycle was cut short."""
    waiting = Unconsolidated.objects.values("scope")
    has_backlog = Q(pk__in=waiting)
    for stage in STAGES:
        if stage.cursor:
            has_backlog |= stage.cursor.is_behind()
    return Scope.objects.filter(
        Q(has_backlog, last_write_at__lte=now - IDLE_FOR)
        | Q(pk__in=waiting.filter(since__lte=now - LONGEST_WAIT))
        | Q(pk__in=Assertion.objects.by_old_rules().values("scope"))
        | Q(pk__in=UnreadByLlm.objects.filter(retry_at__lte=now).values("scope"))
        | Q(pk__in=SleepRun.objects.filter(finished_at=None).values("scope"))
    )


def nightly(began: datetime) -> QuerySet[Scope]:
    """Those that have not slept since the night began, and in which there may be something to do."""
    runs = SleepRun.objects.filter(scope=OuterRef("pk")).exclude(finished_at=None)
    written = Q(last_write_at__gt=began - timedelta(days=2))
    worth_a_look = Q(pk__in=ReflectionProgress.objects.filter(look_again_at__lte=began).values("scope"))
    return Scope.objects.filter(
        written | worth_a_look | Q(pk__in=Unconsolidated.objects.values("scope")),
        ~Exists(runs.filter(finished_at__gte=began)),
    )
