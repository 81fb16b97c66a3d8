from django.contrib.postgres.fields import ArrayField
from django.db import models

from accounts.access import ScopedQuerySet
from accounts.models import Scope, Team
from memories.models.episodes import Memory


class Unconsolidated(models.Model):
    """A live memory that sleep has not read as it stands."""

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="+")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.PROTECT, related_name="+", db_index=False)
    importance = models.SmallIntegerField()
    since = models.DateTimeField()
    attempts = models.PositiveSmallIntegerField(default=0, help_text="Counted before each try, so a crash counts too.")

    objects = ScopedQuerySet["Unconsolidated"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["scope", "-importance", "memory"], name="unconsolidated_in_order")]

    def __str__(self) -> str:
        return f"Unconsolidated {self.memory_id}"


class StageProgress(models.Model):
    """How far one stage of sleep has read in one scope. See `memories.progress`."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    stage = models.CharField(max_length=20)
    version = models.PositiveSmallIntegerField(help_text="Of the stage's rules.")
    read_up_to = models.BigIntegerField(default=0, help_text="A memory's id.")
    changed = ArrayField(models.BigIntegerField(), default=list, help_text="Memories changed since they were read.")
    settled_for = models.DateTimeField(null=True, help_text="The scope's last write when the stage last caught up.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "stage"], name="stage_progress_once")]

    def __str__(self) -> str:
        return f"Progress of {self.stage} in scope {self.scope_id}"
