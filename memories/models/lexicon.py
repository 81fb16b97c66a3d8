import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.access import ScopedQuerySet
from accounts.models import Scope, Team
from memories.models.episodes import Memory


class Association(models.Model):
    """A link of the lexicon: two words or phrases that go together in one scope. It holds in both directions."""

    class Kind(models.TextChoices):
        LEARNED = "learned"
        PINNED = "pinned"
        ADDED = "added"
        # Blocked: its keys keep it from being learned again. Erasure may take its words.
        REMOVED = "removed"

    uid = models.UUIDField(default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=7, choices=Kind)
    term = models.TextField(blank=True)
    related = models.TextField(blank=True)
    # Digests of each side's terms, and of the two in either order.
    term_key = models.CharField(max_length=32, db_collation="C")
    related_key = models.CharField(max_length=32, db_collation="C")
    pair_key = models.CharField(max_length=32, db_collation="C")
    strength = models.FloatField(default=1, help_text="Before fading.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ScopedQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "uid"], name="association_uid_once"),
            models.UniqueConstraint(fields=["scope", "pair_key"], name="association_once"),
        ]
        indexes = [
            models.Index(fields=["scope", "term_key"], name="association_by_term"),
            models.Index(fields=["scope", "related_key"], name="association_by_related"),
            models.Index(fields=["scope"], condition=~Q(kind="learned"), name="association_by_hand"),
        ]

    def __str__(self) -> str:
        return str(self.uid)


class AssociationSource(models.Model):
    """A memory that taught a link. It counts while it is live, in the link's scope, at this revision."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    association = models.ForeignKey(Association, models.CASCADE, related_name="sources")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.memory} taught {self.association}"


class LexiconProgress(models.Model):
    """How far sleep has read a scope's memories, in the order of their last change."""

    scope = models.OneToOneField(Scope, models.CASCADE, primary_key=True, related_name="+")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    changed_at = models.DateTimeField()
    memory_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Scope {self.pk} up to {self.changed_at}"
