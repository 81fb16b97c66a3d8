import uuid
from typing import Any, Self

from django.db import models
from django.db.models import F, Q

from accounts.access import ScopedQuerySet
from accounts.models import Scope, Team
from context.profile.people import person_key
from core import limits
from language.masking import MaskedTextField, masking
from memories.models import LIVE_STATES, Memory

_EDITED = Q(pinned=True) | Q(corrected=True) | Q(removed=True)


class ProfileEntryQuerySet(ScopedQuerySet["ProfileEntry"]):
    def backed(self) -> Self:
        """Drawn from a memory that still says so, in this scope."""
        return self.filter(source__state__in=LIVE_STATES, source__revision=F("revision"), source__scope=F("scope"))

    def edited(self) -> Self:
        """Pinned, corrected or removed by a person. Sleep never deletes these, and so cannot add them again."""
        return self.filter(_EDITED)

    def unedited(self) -> Self:
        return self.exclude(_EDITED)


class ProfileEntry(models.Model):
    """A sentence of a user's that belongs in every prompt.

    Facts are read into a profile as they stand, so a fact has a row only to say that it was pinned or removed.
    """

    class Kind(models.TextChoices):
        HEALTH = "health", "Health and diet"
        INSTRUCTION = "instruction", "Standing instructions"
        IDENTITY = "identity", "Who and where"
        PEOPLE = "people", "People near them"
        PREFERENCE = "preference", "Preferences"

    uid = models.UUIDField(default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    speaker = models.CharField(max_length=limits.NAME_CHARS, blank=True, help_text="Empty for an unnamed user.")
    person = models.CharField(max_length=32, db_collation="C", blank=True, help_text="The speaker's `person_key`.")
    kind = models.CharField(max_length=11, choices=Kind)
    source = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+", db_index=False)
    revision = models.PositiveIntegerField(default=0, help_text="Of the source.")
    start = models.PositiveIntegerField(default=0, help_text="In the source's masked content.")
    end = models.PositiveIntegerField(default=0)
    fact_uid = models.UUIDField(null=True)
    text = MaskedTextField(blank=True)
    as_of = models.DateTimeField()
    weight = models.FloatField(default=0, help_text="The higher, the earlier among its kind.")
    by_llm = models.BooleanField(default=False, help_text="The LLM chose it, so the judge leaves it alone.")
    pinned = models.BooleanField(default=False)
    corrected = models.BooleanField(default=False)
    removed = models.BooleanField(default=False)

    objects = ProfileEntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "profile entries"
        constraints = [
            models.UniqueConstraint(fields=["team", "uid"], name="profile_entry_uid_once"),
            models.UniqueConstraint(fields=["source", "start"], name="profile_sentence_once"),
            models.UniqueConstraint(fields=["fact_uid", "scope"], name="profile_fact_once"),
            models.CheckConstraint(condition=Q(source=None) ^ Q(fact_uid=None), name="profile_sentence_or_fact"),
        ]
        indexes = [models.Index(fields=["scope", "person"], name="profile_of_person")]

    def __str__(self) -> str:
        return str(self.uid)

    @classmethod
    @masking()
    def of_sentence(cls, memory: Memory, start: int, end: int, **fields: Any) -> Self:
        """Unsaved. `fields` are its `kind` and `weight`."""
        return cls(
            team_id=memory.team_id,
            scope_id=memory.scope_id,
            speaker=memory.speaker.strip(),
            person=person_key(memory.speaker),
            source=memory,
            revision=memory.revision,
            start=start,
            end=end,
            text=memory.content[start:end],
            as_of=memory.occurred_at,
            **fields,
        )
