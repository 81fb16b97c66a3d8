import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.access import ScopedQuerySet
from accounts.models import Principal, Scope, Team
from language.masking import MaskedTextField
from memories.models.episodes import Memory
from memories.models.working_memory import Slot


class Reflection(models.Model):
    """An unprompted thought. It is not a memory, so recall never sees it."""

    class Kind(models.TextChoices):
        QUIET_GOAL = "quiet_goal"
        UPCOMING_DATE = "upcoming_date"
        RECURRING_PROBLEM = "recurring_problem"
        CONTRADICTION = "contradiction"
        SHARP_DROP = "sharp_drop"

    class State(models.TextChoices):
        WAITING = "waiting"
        ACKNOWLEDGED = "acknowledged"
        DISMISSED = "dismissed"
        # Never shown. The row stays so that the thought is not had again.
        RETIRED = "retired"

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    owner = models.ForeignKey(Principal, models.CASCADE, null=True, related_name="+", help_text="Who alone sees it.")
    kind = models.CharField(max_length=20, choices=Kind)
    key = models.CharField(max_length=32, db_collation="C")
    text = MaskedTextField()
    gist = ArrayField(models.TextField(), default=list, help_text="The terms of its subject.")
    usefulness = models.FloatField()
    day = models.DateField(null=True)
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    settled_at = models.DateTimeField(null=True)

    slot = models.ForeignKey(Slot, models.CASCADE, null=True, related_name="+")
    # Not foreign keys, since facts lie above this package. See `reflections.add_condition`.
    fact_uid = models.UUIDField(null=True)
    conflict_uid = models.UUIDField(null=True)

    objects = ScopedQuerySet["Reflection"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "key"], name="reflection_once")]
        indexes = [
            models.Index(fields=["team", "state", "scope"], condition=~Q(state="retired"), name="reflection_shown")
        ]

    def __str__(self) -> str:
        return str(self.uid)


class ReflectionSource(models.Model):
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    reflection = models.ForeignKey(Reflection, models.CASCADE, related_name="sources")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.reflection_id} rests on {self.memory_id}"


class Lead(models.Model):
    """A sentence that may become worth a reflection, noted so that old memories need not be read again."""

    class Kind(models.TextChoices):
        # The memory has changed, and is to be read for leads again.
        UNREAD = "unread"
        GOAL = "goal"
        DATE = "date"
        PROBLEM = "problem"

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=7, choices=Kind)
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    look_at = models.DateTimeField()

    objects = ScopedQuerySet["Lead"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["scope", "kind", "look_at"], name="lead_in_order")]

    def __str__(self) -> str:
        return f"{self.kind} in {self.memory_id}"

    @property
    def sentence(self) -> str:
        return self.memory.content[self.start : self.end]


class ReflectionProgress(models.Model):
    scope = models.OneToOneField(Scope, models.CASCADE, primary_key=True, related_name="+")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    read_up_to = models.BigIntegerField(default=0, help_text="The id of the last memory that was read for leads.")
    look_again_at = models.DateTimeField(null=True, db_index=True, help_text="When time alone brings something up.")

    def __str__(self) -> str:
        return f"Reflection in {self.scope_id} up to {self.read_up_to}"
