from django.db import models

from accounts.models import Key


class Consent(models.Model):
    """What ties django-oauth-toolkit's code and tokens to the key that they stand for. Nobody has that key's secret."""

    key = models.OneToOneField(Key, models.CASCADE, related_name="+")
    application = models.ForeignKey("oauth2_provider.Application", models.CASCADE, related_name="consents")
    # Kept after the code is used, so that a replay is known for one.
    code_digest = models.CharField(max_length=64, unique=True)
    # The `token_family` of its refresh tokens. Null until the code is used.
    family = models.UUIDField(null=True, unique=True)

    def __str__(self) -> str:
        return f"Consent for {self.key}"
