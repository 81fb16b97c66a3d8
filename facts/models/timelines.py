"""What was said (assertions), and what follows from it (facts). A relation is a fact whose slot has an object."""

import uuid
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Self

from django.contrib.postgres.constraints import ExclusionConstraint
from django.contrib.postgres.fields import ArrayField, BigIntegerRangeField, DateTimeRangeField, RangeOperators
from django.db import models
from django.db.models import F, Func, Q, Value
from django.utils import timezone

from accounts.access import ScopedQuerySet
from accounts.models import Principal
from facts.models.entities import Entity, Scoped
from language.masking import MaskedTextField
from memories.models import LIVE_STATES, Memory

# The `valid_from` of what is only known to have ended. It lies before any date that can be sent, and goes out as null.
UNKNOWN_START = datetime(1, 1, 2, tzinfo=UTC)
# Raise it when the local rules or the judge change, and sleep draws afresh what they drew.
RULES_VERSION = 3


class Slot(Scoped):
    """What has one timeline: an entity's key, or a subject's predicate and object."""

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="slots", db_index=False)
    key = models.TextField()
    key_digest = models.CharField(max_length=32, db_collation="C")
    object = models.ForeignKey(Entity, models.CASCADE, null=True, related_name="incoming_slots")

    objects = ScopedQuerySet["Slot"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["entity", "key_digest", "object"], nulls_distinct=False, name="slot_once")
        ]

    def __str__(self) -> str:
        return f"{self.entity} {self.key} {self.object or ''}".strip()


class AssertionQuerySet(ScopedQuerySet["Assertion"]):
    def backed(self) -> Self:
        """Set directly, or drawn from a memory that still says so."""
        still_says_so = Q(source__state__in=LIVE_STATES, source__revision=F("source_revision"))
        still_means_so = Q(referent__state__in=LIVE_STATES, referent__revision=F("referent_revision"))
        return self.filter(Q(source=None) | still_says_so, Q(referent=None) | still_means_so)

    def drawn_from(self, memories: Collection[int] | Collection[Memory]) -> Self:
        return self.filter(Q(source__in=memories) | Q(referent__in=memories))

    def undecided(self) -> Self:
        """Extracted, and not yet accepted or turned down by anybody."""
        return self.filter(source__isnull=False, status__in=[Assertion.Status.STATED, Assertion.Status.DOUBTFUL])

    def by_old_rules(self) -> Self:
        return self.filter(origin=Assertion.Origin.LOCAL, rules__lt=RULES_VERSION).undecided().backed()

    def counting(self) -> Self:
        return self.backed().filter(status__in=[Assertion.Status.STATED, Assertion.Status.ACCEPTED])


class Assertion(Scoped):
    """One statement by a caller or a memory. What it says never changes; only whether it counts does."""

    class Origin(models.TextChoices):
        DIRECT = "direct"
        LOCAL = "local"
        LLM = "llm"

    class Status(models.TextChoices):
        STATED = "stated"
        DOUBTFUL = "doubtful", "held for review"
        ACCEPTED = "accepted", "accepted in review or in a conflict"
        REJECTED = "rejected"
        RETRACTED = "retracted"
        WITHDRAWN = "withdrawn", "not found when its memory was read again"

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    slot = models.ForeignKey(Slot, models.CASCADE, related_name="assertions")
    value = MaskedTextField(named_by="slot.key", blank=True, help_text="Empty in a relation.")
    value_digest = models.CharField(max_length=32, db_collation="C")
    ends = models.BooleanField(default=False, help_text="It says that the value no longer holds from `valid_from`.")
    valid_from = models.DateTimeField()
    valid_to = models.DateTimeField(null=True)
    category = models.TextField(blank=True)
    confidence = models.FloatField(null=True)
    permanent = models.BooleanField(null=True)

    origin = models.CharField(max_length=6, choices=Origin)
    author = models.ForeignKey(Principal, models.PROTECT, related_name="+", db_index=False)
    source = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="assertions")
    source_revision = models.PositiveIntegerField(null=True)
    referent = models.ForeignKey(
        Memory, models.CASCADE, null=True, related_name="+", help_text='The turn that says who "she" or what "that" is.'
    )
    referent_revision = models.PositiveIntegerField(null=True)
    rules = models.PositiveSmallIntegerField(default=0, help_text="The version of the local rules when it was drawn.")
    recorded_at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=9, choices=Status, default=Status.STATED)
    decided_at = models.DateTimeField(null=True, help_text="When it was accepted, rejected or retracted.")
    contested = models.BooleanField(default=False, help_text="It would replace a value that it may not: a conflict.")

    objects = AssertionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(valid_to=None) | Q(valid_to__gt=F("valid_from")), name="assertion_runs_forward"
            ),
        ]
        indexes = [
            models.Index(
                fields=["scope", "id"], condition=Q(contested=True) | Q(status="doubtful"), name="assertion_waiting"
            ),
            models.Index(
                fields=["rules"],
                condition=Q(origin="local", status__in=["stated", "doubtful"]),
                name="assertion_by_rules",
            ),
        ]

    def __str__(self) -> str:
        return str(self.uid)


class FactQuerySet(ScopedQuerySet["Fact"]):
    def values_only(self) -> Self:
        return self.filter(slot__object=None)

    def relations(self) -> Self:
        return self.filter(slot__object__isnull=False)

    def known(self, at: datetime | None = None) -> Self:
        """The timelines as they stood at that moment, or stand now."""
        if at is None:
            return self.filter(known_to=None)
        return self.filter(Q(known_to=None) | Q(known_to__gt=at), known_from__lte=at)

    def holding(self, at: datetime) -> Self:
        return self.filter(Q(valid_to=None) | Q(valid_to__gt=at), valid_from__lte=at)

    def current(self) -> Self:
        return self.known().holding(timezone.now())


class Fact(Scoped):
    """A value over the time that it held, as we believed from `known_from` to `known_to`. See `facts.rebuild`.

    When the belief changes, as when a newer value closes this one, the row is retired and another takes its `uid`.
    """

    uid = models.UUIDField(db_index=True)
    slot = models.ForeignKey(Slot, models.CASCADE, related_name="facts")
    value = MaskedTextField(named_by="slot.key", blank=True)
    value_digest = models.CharField(max_length=32, db_collation="C")
    # Of `names.value_name`. It is what matches a `Name.digest`, which `value_digest` does not.
    value_name = models.CharField(max_length=32, db_collation="C", db_index=True, db_default="")
    valid_from = models.DateTimeField()
    valid_to = models.DateTimeField(null=True)
    known_from = models.DateTimeField()
    known_to = models.DateTimeField(null=True)
    category = models.TextField(blank=True)
    confidence = models.FloatField()
    permanent = models.BooleanField()
    assertion_ids = ArrayField(models.BigIntegerField(), help_text="Those that state it, in the order of their dates.")

    objects = FactQuerySet.as_manager()

    class Meta:
        constraints = [
            ExclusionConstraint(
                name="one_value_at_a_time",
                expressions=[
                    # As a range, since comparing plain numbers here would need the btree_gist extension.
                    (
                        Func("slot", "slot", Value("[]"), function="int8range", output_field=BigIntegerRangeField()),
                        RangeOperators.OVERLAPS,
                    ),
                    (
                        Func("valid_from", "valid_to", function="tstzrange", output_field=DateTimeRangeField()),
                        RangeOperators.OVERLAPS,
                    ),
                ],
                condition=Q(known_to=None),
            ),
        ]
        indexes = [models.Index(fields=["scope"], condition=Q(permanent=True, known_to=None), name="fact_permanent")]

    def __str__(self) -> str:
        return str(self.uid)
