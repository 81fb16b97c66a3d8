"""The serializers of requests to sleep, shared by REST and the dashboard."""

from rest_framework import serializers

from core import limits
from web.fields import Input, Text


class SleepRequest(Input):
    scope = Text(limits.NAME_CHARS, required=False, help_text="Only this one. By default all that you may write.")
    dry_run = serializers.BooleanField(default=False, help_text="Report what it would do, and change nothing.")


class ReadAgainRequest(Input):
    scope = Text(limits.NAME_CHARS, required=False, help_text="One scope. By default the caller's own.")
