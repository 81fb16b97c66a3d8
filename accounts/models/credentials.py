from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from accounts.models.teams import Principal


class Key(models.Model):
    """A bearer key. Only its public prefix and a digest are kept, so it can be shown just once."""

    principal = models.ForeignKey(Principal, models.CASCADE, related_name="keys", verbose_name="belongs to")
    label = models.CharField(max_length=100, blank=True)
    prefix = models.CharField(max_length=16, unique=True, editable=False)
    digest = models.CharField(max_length=64, editable=False)
    read_only = models.BooleanField(default=False)
    # By name, so that a key can be pinned to a sub-scope before its first write, and outlives no pin.
    pinned_scopes = ArrayField(
        models.CharField(max_length=400),
        default=list,
        blank=True,
        help_text="Limit the key to these scopes, such as ops, agent:bud/customer-42 or agent:bud/*.",
    )
    # Its owner was a server admin when it was made, so no team's admin can have made it. See accounts/takeover.py.
    of_server_admin = models.BooleanField(default=False, editable=False)
    # For a key that OAuth tokens stand for: the host that its code was sent to. Its label is the client's name.
    oauth_host = models.CharField(
        "given by OAuth to", max_length=255, blank=True, default="", db_default="", editable=False
    )
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, editable=False)
    last_used_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.prefix}… ({self.label})" if self.label else f"{self.prefix}…"

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"


class SignInLink(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    # Of the user's password hash when the link was made. So a change of password ends it, however that is made.
    password_digest = models.CharField(max_length=64, default="")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"
