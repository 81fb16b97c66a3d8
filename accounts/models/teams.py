from typing import Any, ClassVar
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q

# Names become parts of scope names, so they hold neither ":" nor "/". Every Django username fits.
validate_name = RegexValidator(r"\A[\w.@+-]{1,150}\Z", "Use up to 150 letters, digits and . @ + - _ with no spaces.")

LLM_INSTRUCTIONS_CHARS = 2_000
# The row of a deleted member, which stays as the author of what they wrote for the team. See erase/member.py.
DELETED = Q(kind="member", user=None)


def validate_time_zone(name: str) -> None:
    if name not in available_timezones():
        raise ValidationError("Use a zone's IANA name, such as Europe/Vienna or UTC.")


class Team(models.Model):
    name = models.CharField(max_length=100, unique=True)
    time_zone = models.CharField(
        max_length=64,
        default="UTC",
        validators=[validate_time_zone],
        help_text="Days, and times that name no zone, are read in this zone.",
    )
    llm_extraction = models.BooleanField(
        "LLM extraction",
        default=False,
        help_text="Send this team's new memories to the server's LLM, if it has one, to be read for facts.",
    )
    llm_instructions = models.TextField(
        "LLM instructions",
        max_length=LLM_INSTRUCTIONS_CHARS,
        blank=True,
        help_text="The team's own instructions on what the LLM should keep from its memories.",
    )
    allows_oauth = models.BooleanField(
        "OAuth for MCP",
        default=False,
        db_default=False,
        help_text="Let members connect hosted assistants to /mcp by OAuth. While it is off, their tokens stop.",
    )
    storage_cap_mb = models.PositiveIntegerField(
        "storage cap in MB",
        null=True,
        blank=True,
        help_text="Writes that would store more text than this are refused. Empty: no cap.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        indexes = [models.Index(fields=["id"], condition=Q(storage_cap_mb__isnull=False), name="team_capped")]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Role(models.TextChoices):
    ADMIN = "admin"
    EDITOR = "editor"
    VIEWER = "viewer"


class Principal(models.Model):
    """An agent or a member. They share a table because keys, grants, scopes and records treat them alike."""

    class Kind(models.TextChoices):
        AGENT = "agent"
        MEMBER = "member"

    team = models.ForeignKey(Team, models.PROTECT, related_name="principals")
    kind = models.CharField(max_length=6, choices=Kind)
    name = models.CharField(max_length=150, validators=[validate_name])
    description = models.CharField(max_length=500, blank=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="memberships"
    )
    role = models.CharField(max_length=6, choices=Role, default=Role.EDITOR)
    scope_required = models.BooleanField(
        default=False, help_text="Refuse requests that name no scope, so that customers are never pooled by mistake."
    )
    is_active = models.BooleanField("active", default=True, help_text="Switch off to end all access. Memories stay.")
    # A team's admin has made a sign-in link for this member, and so may hold the account. See accounts/takeover.py.
    linked_by_team_admin = models.BooleanField(default=False, db_default=False, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["kind", "name"]
        verbose_name = "agent or member"
        verbose_name_plural = "agents and members"
        constraints = [
            models.UniqueConstraint(fields=["team", "kind", "name"], name="principal_name_once"),
            models.UniqueConstraint(fields=["team", "user"], name="user_joins_team_once"),
            models.CheckConstraint(
                condition=Q(kind="member", user__isnull=False)
                | Q(kind="agent", user__isnull=True, role="editor")
                | Q(kind="member", is_active=False, role="editor"),
                name="only_members_have_user_and_role",
            ),
        ]

    def __str__(self) -> str:
        return self.handle

    @property
    def handle(self) -> str:
        """`agent:bud` or `member:ana`, which is also the name of its own scope."""
        return f"{self.kind}:{self.name}"

    @property
    def may_act(self) -> bool:
        return self.is_active and (self.user is None or self.user.is_active)


class _OfKind(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(~DELETED, kind=self.model._meta.model_name)


class Agent(Principal):
    objects: ClassVar[models.Manager["Agent"]] = _OfKind()

    class Meta:
        proxy = True


class Member(Principal):
    objects: ClassVar[models.Manager["Member"]] = _OfKind()

    class Meta:
        proxy = True
