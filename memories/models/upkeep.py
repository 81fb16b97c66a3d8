import uuid

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils import timezone

from accounts.access import ScopedQuerySet
from accounts.models import Principal, Scope, Team
from memories.models.episodes import Memory


class UpkeepRun(models.Model):
    """One merge, curation or pruning that was applied, with what it takes to undo it: ids and states, no content."""

    class Operation(models.TextChoices):
        MERGE = "merge"
        CURATE = "curate"
        PRUNE = "prune"

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+")
    author = models.ForeignKey(Principal, models.PROTECT, related_name="+", db_index=False)
    operation = models.CharField(max_length=6, choices=Operation)
    count = models.PositiveIntegerField()
    forgotten = models.JSONField(default=list, help_text="Each memory's id, former state and time of forgetting.")
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

    objects = ScopedQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.operation} {self.uid}"


class Summary(models.Model):
    """What a merged memory was made from. The ids are no foreign keys, so that an erased member can be missed."""

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="+")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+")
    run = models.ForeignKey(UpkeepRun, models.SET_NULL, null=True, related_name="summaries")
    member_ids = ArrayField(models.BigIntegerField())
    revisions = ArrayField(models.IntegerField(), help_text="Of each member as quoted; 0 where it is left out.")
    written_revision = models.PositiveIntegerField(default=1, help_text="The summary's own, when last written.")
    retired = models.BooleanField(default=False, help_text="Forgotten for want of members, until they are back.")
    undone = models.BooleanField(default=False)

    objects = ScopedQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "summaries"
        indexes = [GinIndex(fields=["member_ids"], name="summary_members", fastupdate=False)]

    def __str__(self) -> str:
        return f"Summary {self.memory_id}"


class KeptCopy(models.Model):
    """A memory that repeats another, and that a person chose to keep as it stood at this revision."""

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="+")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    revision = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"Kept copy {self.memory_id}"
