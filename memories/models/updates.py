from django.db import models
from django.db.models import F, Q

from accounts.access import ScopedQuerySet
from accounts.models import Scope, Team
from memories.models.episodes import Memory


class Update(models.Model):
    """A later memory changes what an earlier one says. It holds while both are live and at these revisions."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+")
    earlier = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    later = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    earlier_revision = models.PositiveIntegerField()
    later_revision = models.PositiveIntegerField()
    confidence = models.FloatField()
    # The two sentences, as offsets in the masked content.
    earlier_start = models.PositiveIntegerField()
    earlier_end = models.PositiveIntegerField()
    later_start = models.PositiveIntegerField()
    later_end = models.PositiveIntegerField()
    by_hand = models.BooleanField(default=False, help_text="A caller said so, rather than the detector.")
    by_llm = models.BooleanField(default=False, db_default=False, help_text="The LLM said so.")
    undone = models.BooleanField(default=False, help_text="Kept, so that the pair is not linked again.")

    objects = ScopedQuerySet["Update"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["earlier", "later"], name="update_once"),
            models.CheckConstraint(condition=~Q(earlier=F("later")), name="update_of_another"),
        ]

    def __str__(self) -> str:
        return f"{self.later_id} changes {self.earlier_id}"
