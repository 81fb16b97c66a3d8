from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from accounts.models.teams import Principal, Team

LONGEST_RETENTION_DAYS = 36_500
_RETENTION_RANGE = [MinValueValidator(1), MaxValueValidator(LONGEST_RETENTION_DAYS)]


class Scope(models.Model):
    """Where a record lives, and so who may see it. Its name never changes: keys are pinned by name."""

    class Kind(models.TextChoices):
        OWN = "own", "an agent's or member's own"
        SHARED = "shared", "the whole team's"
        NAMED = "named", "shared by grant"
        SUB = "sub", "sub-scope"

    team = models.ForeignKey(Team, models.PROTECT, related_name="scopes", db_index=False)
    name = models.CharField(max_length=400)
    kind = models.CharField(max_length=6, choices=Kind, default=Kind.NAMED)
    owner = models.ForeignKey(Principal, models.PROTECT, null=True, blank=True, related_name="scopes")
    parent = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="children")
    description = models.CharField(max_length=500, blank=True)
    retention_days = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=_RETENTION_RANGE,
        help_text="Memories that occurred longer ago are erased for good. Empty: never, or as the scope above says.",
    )
    sub_scope_retention_days = models.PositiveIntegerField(
        "retention days of its sub-scopes",
        null=True,
        blank=True,
        validators=_RETENTION_RANGE,
        help_text="For every sub-scope, present and future, that has no period of its own.",
    )
    last_write_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "name"], name="scope_name_once"),
            models.CheckConstraint(
                condition=Q(kind="own", owner__isnull=False, parent__isnull=True)
                | Q(kind="sub", owner__isnull=False, parent__isnull=False)
                | Q(kind__in=["shared", "named"], owner__isnull=True, parent__isnull=True),
                name="scope_fits_its_kind",
            ),
        ]
        # A read that names no scope must not walk through thousands of sub-scopes.
        indexes = [models.Index(fields=["team"], condition=Q(parent__isnull=True), name="scope_top_level")]

    def __str__(self) -> str:
        return self.name


class Level(models.IntegerChoices):
    READ = 1, "read"
    WRITE = 2, "write"
    MANAGE = 3, "manage"


class Grant(models.Model):
    principal = models.ForeignKey(Principal, models.CASCADE, related_name="grants", verbose_name="to")
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="grants")
    sub_scopes = models.BooleanField(
        "its sub-scopes",
        default=False,
        help_text="Grant every scope below this one (agent:bud/*), present and future, instead of the scope itself.",
    )
    level = models.PositiveSmallIntegerField(choices=Level, default=Level.READ)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["principal", "scope", "sub_scopes"], name="grant_once")]

    def __str__(self) -> str:
        return f"{self.principal} may {self.get_level_display()} {self.target}"

    @property
    def target(self) -> str:
        return f"{self.scope.name}/*" if self.sub_scopes else self.scope.name
