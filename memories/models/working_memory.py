import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.access import ScopedQuerySet
from accounts.models import Principal, Scope, Team
from core import limits
from language.masking import MaskedTextField


class Slot(models.Model):
    """Something that one agent or member keeps in mind, in one scope and session."""

    class Kind(models.TextChoices):
        GOAL = "goal"
        CONTEXT = "context"
        TASK = "task"
        NOTE = "note"

    uid = models.UUIDField(default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Principal, models.CASCADE, related_name="+", db_index=False)
    session = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    kind = models.CharField(max_length=7, choices=Kind)
    content = MaskedTextField()
    priority = models.SmallIntegerField(default=0)
    expires_at = models.DateTimeField(null=True, blank=True)
    added_at = models.DateTimeField(default=timezone.now)

    objects = ScopedQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "uid"], name="slot_uid_once")]
        indexes = [
            models.Index(fields=["owner", "scope", "session"], name="slot_of_buffer"),
            models.Index(fields=["expires_at"], condition=Q(expires_at__isnull=False), name="slot_expiry"),
        ]

    def __str__(self) -> str:
        return str(self.uid)


class ClearedTurns(models.Model):
    """Turns are read from the memories themselves, so clearing them only notes how far the session had come."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    owner = models.ForeignKey(Principal, models.CASCADE, related_name="+", db_index=False)
    session = models.CharField(max_length=limits.NAME_CHARS)
    up_to = models.BigIntegerField(help_text="The id of the last memory that was cleared.")

    objects = ScopedQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "cleared turns"
        constraints = [models.UniqueConstraint(fields=["scope", "owner", "session"], name="cleared_turns_once")]

    def __str__(self) -> str:
        return f"{self.session} up to {self.up_to}"
