"""What an import keeps while it runs. All of it goes with its upload."""

from django.db import models
from django.utils import timezone

from accounts.access import ScopedQuerySet
from accounts.models import Job, Scope, Team


class Upload(models.Model):
    """A file that waits in Postgres, so that a worker on any machine can read it."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    name = models.TextField()
    size = models.BigIntegerField()
    options = models.JSONField(default=dict, help_text="The other fields of the request.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ScopedQuerySet["Upload"].as_manager()

    def __str__(self) -> str:
        return f"upload of job {self.job_id}"


class OfUpload(models.Model):
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        abstract = True


class UploadChunk(OfUpload):
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "position"], name="upload_chunk_once")]

    def __str__(self) -> str:
        return f"chunk {self.position}"


class StagedBatch(OfUpload):
    """Records as a reader gave them, so that the file is parsed once however many slices the writing takes."""

    position = models.PositiveIntegerField()
    data = models.BinaryField(help_text="A JSON list, compressed.")
    has_memories = models.BooleanField()
    has_rest = models.BooleanField(help_text="Citations, facts, procedures or slots, which wait for all memories.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "position"], name="staged_batch_once")]

    def __str__(self) -> str:
        return f"batch {self.position}"


class Sighting(OfUpload):
    """What an import has come across. It finds repeats in a dry run too, and leads from a key to its memory."""

    digest = models.CharField(max_length=32, db_collation="C")
    value = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "digest"], name="sighting_once")]

    def __str__(self) -> str:
        return self.digest
