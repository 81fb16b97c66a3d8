import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.access import ScopedQuerySet
from accounts.models import Scope, Team


class SleepRun(models.Model):
    """One cycle over one scope, and its report: counts and ids, no content."""

    class Trigger(models.TextChoices):
        IDLE = "idle"
        NIGHTLY = "nightly"
        DEMAND = "demand", "on demand"

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="sleep_runs", db_index=False)
    trigger = models.CharField(max_length=7, choices=Trigger)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    counts = models.JSONField(default=dict)
    notes = models.JSONField(default=list)

    objects = ScopedQuerySet["SleepRun"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scope"], condition=Q(finished_at=None), name="one_open_sleep_run")
        ]
        indexes = [models.Index(fields=["scope", "started_at"], name="sleep_run_of_scope")]

    def __str__(self) -> str:
        return f"Sleep of {self.scope}"
