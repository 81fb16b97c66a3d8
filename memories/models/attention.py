from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.core.serializers.json import DjangoJSONEncoder
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from accounts.access import ScopedQuerySet
from accounts.models import Scope, Team
from core import limits
from language.masking import MaskedJSONField, MaskedTextField


class SourceWeight(models.Model):
    """How much heed a team pays to one source, in place of the built-in weight."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField("source", max_length=limits.NAME_CHARS, help_text="Such as mqtt. Case does not matter.")
    weight = models.FloatField(
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="From 0 (noise) to 1 (always of interest). An unknown source has 0.5.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team", "name"],
                name="source_weight_once",
                violation_error_message="This team has a weight for that source already.",
            ),
            models.CheckConstraint(condition=Q(weight__range=(0, 1)), name="source_weight_in_range"),
        ]

    def __str__(self) -> str:
        return self.name


class HabitQuerySet(ScopedQuerySet["Habit"]):
    pass


class Habit(models.Model):
    """How used a scope is to one kind of text. The key is a hash, so the row holds no words."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=32, db_collation="C")
    strength = models.FloatField(help_text="Sightings, each faded by its age at `seen_at`.")
    count = models.PositiveBigIntegerField(help_text="Sightings since it was last new.")
    seen_at = models.DateTimeField()

    objects = HabitQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "key"], name="habit_once")]

    def __str__(self) -> str:
        return self.key


class DiscardQuerySet(ScopedQuerySet["Discard"]):
    pass


class Discard(models.Model):
    """What ingest did not store in full. It can be rescued until it expires."""

    uid = models.UUIDField(default=uuid4, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    content = MaskedTextField()
    details = MaskedJSONField(encoder=DjangoJSONEncoder, help_text="The other fields that it came with.")
    occurred_at = models.DateTimeField()
    kind = models.CharField(max_length=32, db_collation="C")
    quoted = ArrayField(models.BigIntegerField(), default=list, help_text="Ids of memories with the same words.")
    score = models.FloatField()
    reasons = ArrayField(models.TextField())
    reason_parts = models.JSONField(default=list, help_text="The fields of each of the reasons, where they were kept.")
    created_at = models.DateTimeField()

    objects = DiscardQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "uid"], name="discard_uid_once")]
        indexes = [models.Index(fields=["scope", "id"], name="discard_of_scope")]

    def __str__(self) -> str:
        return str(self.uid)
