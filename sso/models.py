from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models

from accounts.models import Principal, Role, Team

SUBJECT_CHARS = 255
LABEL_CHARS = 255
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_protected(url: str) -> bool:
    """TLS is what proves that the signing keys are the provider's, and what hides the client secret."""
    parts = urlsplit(url)
    return bool(parts.hostname) if parts.scheme == "https" else parts.scheme == "http" and parts.hostname in LOOPBACK


def validate_issuer(url: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise ValidationError("This is no URL.") from None
    if not is_protected(url):
        raise ValidationError("Use an https address. Plain http is for localhost only.")
    if parts.query or parts.fragment or parts.username or "/.well-known/" in parts.path:
        raise ValidationError("Give the issuer alone, without /.well-known/, a query or a username.")


class Provider(models.Model):
    """An OpenID Connect provider. Its issuer is fixed once identities hang on it."""

    name = models.CharField(max_length=60, unique=True, help_text="The sign-in page says: Sign in with NAME.")
    slug = models.SlugField(unique=True, help_text="The redirect URI is this server's address and /sso/SLUG/callback.")
    issuer = models.CharField(
        "issuer URL",
        max_length=500,
        unique=True,
        validators=[validate_issuer],
        help_text="Exactly as in the provider's ID tokens, such as https://login.example.com/realms/staff.",
    )
    client_id = models.CharField("client ID", max_length=255)
    encrypted_secret = models.TextField(editable=False)
    scopes = models.CharField(
        max_length=255, default="openid profile email", help_text="Some providers send groups only if you add groups."
    )
    groups_claim = models.CharField(max_length=255, default="groups", help_text="The claim that lists the groups.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Identity(models.Model):
    """Who somebody is at a provider. Nothing else, such as an e-mail address, ever leads to an account."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="identities")
    subject = models.CharField(max_length=SUBJECT_CHARS)
    # The e-mail address or name that the provider last gave. It is only shown.
    label = models.CharField(max_length=LABEL_CHARS, blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="sso_identities")

    class Meta:
        verbose_name_plural = "identities"
        constraints = [
            models.UniqueConstraint(fields=["provider", "subject"], name="identity_has_one_user"),
            models.UniqueConstraint(fields=["user", "provider"], name="user_links_provider_once"),
        ]

    def __str__(self) -> str:
        return f"{self.user} at {self.provider}"


class JoinRule(models.Model):
    class Kind(models.TextChoices):
        DOMAIN = "domain", "Verified e-mail domain"
        GROUP = "group", "Group"

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="rules")
    kind = models.CharField("match by", max_length=6, choices=Kind, default=Kind.DOMAIN)
    value = models.CharField(
        "domain or group", max_length=255, help_text="A whole domain, such as example.com, or a group's exact name."
    )
    role = models.CharField(max_length=6, choices=Role, default=Role.VIEWER)

    def __str__(self) -> str:
        return f"{self.value} joins as {self.role}"

    def clean(self) -> None:
        if self.kind == self.Kind.DOMAIN and set(self.value) & set("@*/ "):
            raise ValidationError({"value": "Give the domain alone, such as example.com."})


class Admission(models.Model):
    """An identity is or was in a team. It outlives member and user, so that no rule lets a deleted member back in."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="+")
    subject_digest = models.CharField(max_length=64)
    # Set while the membership depends on the rules, with the role that they last gave.
    member = models.ForeignKey(Principal, models.SET_NULL, null=True, related_name="+")
    role = models.CharField(max_length=6, choices=Role, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["provider", "subject_digest", "team"], name="admitted_once")]

    def __str__(self) -> str:
        return f"Admission to {self.team}"


class Requirement(models.Model):
    team = models.OneToOneField(Team, models.CASCADE, primary_key=True, related_name="+")
    provider = models.ForeignKey(
        Provider,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="require single sign-on with",
        help_text="Members must have signed in with this provider within a day. Keys keep working.",
    )
    second_factor = models.BooleanField(
        "require a second factor", default=False, help_text="Members who have none are asked to set one up."
    )

    def __str__(self) -> str:
        return f"Requirements of {self.team}"
