from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from accounts.models import Team
from memories.models.episodes import Memory


class Usage(models.Model):
    """How a memory has been used. Apart from it, because every recall writes here and a narrow row is cheap."""

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="usage")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    count = models.PositiveIntegerField(default=0, help_text="Recalls and rehearsals.")
    recent = ArrayField(models.DateTimeField(), default=list, help_text="The latest of them, newest first.")
    recall_count = models.PositiveIntegerField(default=0)
    last_recalled_at = models.DateTimeField(null=True)
    check_at = models.DateTimeField(null=True, help_text="It cannot have faded before this.")

    class Meta:
        indexes = [models.Index(fields=["check_at"], condition=Q(check_at__isnull=False), name="usage_due")]

    def __str__(self) -> str:
        return f"{self.count} uses of {self.memory_id}"


class FadingRule(models.Model):
    """One row: the settings under which every `check_at` was worked out, so that a change of them is noticed."""

    decay = models.FloatField()
    retention_days = models.FloatField()
    applied_up_to = models.BigIntegerField(null=True, help_text="A memory's id, while a change is being applied.")

    def __str__(self) -> str:
        return f"d = {self.decay}, {self.retention_days} days"
