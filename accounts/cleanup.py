"""Retention of the server's own records. docs/operations.md has the periods of all tables."""

import time
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django_q.models import Task

from accounts.models import AuditEvent, Invitation, Job, Key, LlmUsage, PasswordTries, Receipt, RequestCount, SignInLink
from core.cleanup import BATCH_ROWS

JOBS_KEPT = timedelta(days=30)
TASKS_KEPT = timedelta(days=7)
DEAD_KEYS_KEPT = timedelta(days=365)
LLM_USAGE_KEPT = timedelta(days=365)
REQUEST_COUNTS_KEPT = timedelta(days=1)
# A demo team is known by this event, of which it has one.
LASTING_ACTIONS = ["demo.fill"]

RECEIPT_LIFETIME = timedelta(days=7)


def expired(now: datetime) -> list[QuerySet[Any]]:
    long_dead = Q(revoked_at__lt=now - DEAD_KEYS_KEPT) | Q(expires_at__lt=now - DEAD_KEYS_KEPT)
    return [
        Receipt.objects.filter(created_at__lt=now - RECEIPT_LIFETIME),
        PasswordTries.objects.filter(expires_at__lt=now),
        RequestCount.objects.filter(began_at__lt=now - REQUEST_COUNTS_KEPT),
        Invitation.objects.filter(expires_at__lt=now, member=None),
        SignInLink.objects.filter(expires_at__lt=now),
        Session.objects.filter(expire_date__lt=now),
        Job.objects.filter(state__in=[Job.State.DONE, Job.State.FAILED], updated_at__lt=now - JOBS_KEPT),
        Key.objects.filter(long_dead, ~Exists(Job.objects.filter(key=OuterRef("pk")))),
        # django-q2 itself drops only those that succeeded.
        Task.objects.filter(stopped__lt=now - TASKS_KEPT),
        LlmUsage.objects.filter(day__lt=(now - LLM_USAGE_KEPT).date()),
        LogEntry.objects.filter(action_time__lt=now - timedelta(days=settings.AUDIT_DAYS)),
    ]


def drop_old_audit_events(deadline: float) -> bool:
    """As `core.cleanup.drop`. It looks at the lowest ids alone, which spares every write an index by time."""
    first = AuditEvent.objects.exclude(action__in=LASTING_ACTIONS).order_by("pk").values("pk")[:BATCH_ROWS]
    old = AuditEvent.objects.filter(pk__in=first, at__lt=timezone.now() - timedelta(days=settings.AUDIT_DAYS))
    while old.delete()[0]:
        if time.monotonic() > deadline:
            return False
    return True
