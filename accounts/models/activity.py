"""Audit events, jobs and idempotency receipts. They hold ids and counts, never content, so erasing leaves none here."""

import uuid

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from accounts.models.credentials import Key
from accounts.models.teams import Principal, Team


class AuditEvent(models.Model):
    id = models.BigAutoField(primary_key=True)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    who = models.CharField(max_length=200)
    key_prefix = models.CharField("key", max_length=16, blank=True)
    action = models.CharField(max_length=50)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        indexes = [models.Index(fields=["team", "-id"], name="audit_newest_first")]

    def __str__(self) -> str:
        return f"{self.action} by {self.who}"


class Job(models.Model):
    """Long work, done by the worker in slices with the rights of whoever asked for it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    principal = models.ForeignKey(Principal, models.PROTECT, related_name="+", verbose_name="asked by")
    key = models.ForeignKey(Key, models.PROTECT, null=True, related_name="+")
    kind = models.CharField(max_length=50)
    state = models.CharField(max_length=7, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    plan = models.JSONField(default=dict, encoder=DjangoJSONEncoder, help_text="What is left to do.")
    result = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0, help_text="Tries at the current slice.")
    waiting_since = models.DateTimeField(null=True)
    last_turn_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [
            models.Index(fields=["updated_at"], condition=models.Q(state__in=["queued", "running"]), name="job_open"),
            models.Index(fields=["team", "last_turn_at"], name="job_turns"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"


class Receipt(models.Model):
    """What a write with an Idempotency-Key did, so that a repeat can be answered without doing it again."""

    id = models.BigAutoField(primary_key=True)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    principal = models.ForeignKey(Principal, models.CASCADE, related_name="+", db_index=False)
    key_digest = models.CharField(max_length=64)
    request_digest = models.CharField(max_length=64)
    outcome = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["principal", "key_digest"], name="receipt_once")]

    def __str__(self) -> str:
        return f"Receipt {self.key_digest[:8]}"
