import uuid
from datetime import datetime

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Principal, Scope, Team


class Event(models.TextChoices):
    REFLECTION = "reflection.created", "New reflections"
    CONFLICT = "conflict.created", "New conflicts between facts"
    PROPOSAL = "proposal.created", "New proposals for procedures"
    JOB = "job.finished", "Jobs that are done or have failed"
    HEALTH = "health.dropped", "Sharp drops in health"


# Sent on request, whatever a webhook has subscribed to.
TEST_EVENT = "webhook.test"


class Webhook(models.Model):
    """A URL that hears of what its owner may read."""

    class Off(models.TextChoices):
        BY_ADMIN = "by_admin", "An admin switched it off."
        GONE = "gone", "The receiver answered 410 Gone."
        FAILING = "failing", "Every attempt failed for a day."

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    owner = models.ForeignKey(Principal, models.CASCADE, related_name="+")
    url = models.TextField()
    events = ArrayField(models.CharField(max_length=30))
    encrypted_secret = models.TextField()
    # It signs too for a while after a rotation, so that the receiver has time to change over.
    encrypted_old_secret = models.TextField(blank=True)
    rotated_at = models.DateTimeField(null=True)
    off_reason = models.CharField(max_length=8, choices=Off, blank=True)
    failing_since = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.uid)

    @property
    def is_on(self) -> bool:
        return not self.off_reason


class Delivery(models.Model):
    """One event for one webhook: its place in the queue, and afterwards its log. Its `uid` is the `webhook-id`."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        # By the time that it was due, its owner could no longer see what it is about.
        WITHHELD = "withheld"

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    # None for a job or a test.
    scope = models.ForeignKey(Scope, models.CASCADE, null=True, related_name="+")
    event = models.CharField(max_length=30)
    data = models.JSONField(help_text="Ids and fixed words. Never content, and never a scope's name.")
    state = models.CharField(max_length=9, choices=State, default=State.PENDING)
    tries = models.PositiveSmallIntegerField(default=0, help_text="Since it was last queued.")
    due_at = models.DateTimeField(default=timezone.now)
    leased_until = models.DateTimeField(null=True, help_text="A worker is sending it, or died while it did.")
    attempts = models.JSONField(default=list, help_text="The latest, oldest first: at, status, duration_ms, error.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(fields=["webhook", "-id"], name="delivery_newest_first"),
            models.Index(fields=["webhook", "due_at"], condition=Q(state="pending"), name="delivery_due"),
        ]

    def __str__(self) -> str:
        return str(self.uid)

    @property
    def next_attempt_at(self) -> datetime | None:
        return self.due_at if self.state == self.State.PENDING else None
