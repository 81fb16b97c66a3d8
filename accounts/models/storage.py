from django.db import models

from accounts.models.teams import Team


class StorageEntry(models.Model):
    """Bytes that a team with a cap has gained or lost. Triggers add the rows. See accounts/storage.py."""

    id = models.BigAutoField(primary_key=True)
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    bytes = models.BigIntegerField()

    class Meta:
        verbose_name_plural = "storage entries"

    def __str__(self) -> str:
        return f"{self.bytes:+} bytes"
