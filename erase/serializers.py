"""Serializers of retention periods, shared by REST and the dashboard."""

from rest_framework import serializers

from accounts.models.scopes import LONGEST_RETENTION_DAYS
from core import limits
from web.fields import Input, Text, Whole

MOST_ALIASES = 20


class RetentionQuery(Input):
    scope = Text(limits.NAME_CHARS, help_text="One scope, or `./*` for the period that sub-scopes inherit.")


class RetentionChangeSerializer(RetentionQuery):
    misnomers = {"retention_days": "days", "retention": "days"}

    days = Whole(1, LONGEST_RETENTION_DAYS, allow_null=True, help_text="Null lifts the period.")
    dry_run = serializers.BooleanField(default=False, help_text="Say what it would do, and change nothing.")
