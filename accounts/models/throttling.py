from django.db import models


class PasswordTries(models.Model):
    """The failed and unfinished tries of one username or one client address."""

    # Keyed with the server's secret, since people do type their password as their username.
    digest = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "password tries"

    def __str__(self) -> str:
        return f"{self.count} tries of {self.digest[:8]}"
