import uuid

from django.db import models
from django.utils import timezone

from accounts.access import ScopedQuerySet
from accounts.models import Scope, Team
from language.masking import MaskedTextField


class Scoped(models.Model):
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.PROTECT, related_name="+")

    class Meta:
        abstract = True


class Entity(Scoped):
    """A person, system or thing, as one scope knows it."""

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    name = MaskedTextField()
    created_at = models.DateTimeField(default=timezone.now)
    first_name_guessed = models.BooleanField(
        null=True, help_text="True: sleep made its first name an alias. False: sleep must leave that name alone."
    )

    objects = ScopedQuerySet["Entity"].as_manager()

    class Meta:
        verbose_name_plural = "entities"

    def __str__(self) -> str:
        return self.name


class Name(Scoped):
    """What an entity is found by: its own name, and each alias."""

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="names")
    text = MaskedTextField()
    # Of `names.name_digest`. Folding happens in Python alone, since Postgres folds some letters differently.
    digest = models.CharField(max_length=32, db_collation="C")

    objects = ScopedQuerySet["Name"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "digest", "scope"], name="entity_name_once")]

    def __str__(self) -> str:
        return self.text
