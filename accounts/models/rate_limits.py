from django.db import models

from core.unlogged import Unlogged


class PasswordTries(models.Model):
    """The failed and unfinished tries under one of the limits. A row also marks an address as known for a username."""

    # Keyed with the server's secret, since people do type their password as their username.
    digest = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "password tries"

    def __str__(self) -> str:
        return f"{self.count} tries of {self.digest[:8]}"


class RequestCount(models.Model):
    """The requests of one key in its current minute. Every request writes here, so no write may wait for the disk."""

    # No foreign key, since checking one locks the key's row, which is a logged write.
    key_id = models.BigIntegerField(primary_key=True)
    count = models.PositiveIntegerField()
    # No index, so that the row is updated within its page and the table does not grow.
    began_at = models.DateTimeField()

    class Meta:
        constraints = [Unlogged(name="request_count_unlogged")]

    def __str__(self) -> str:
        return f"{self.count} requests of key {self.key_id}"
