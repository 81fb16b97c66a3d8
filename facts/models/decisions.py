from django.db import models

from facts.models.entities import Scoped
from facts.models.timelines import Assertion


class ReviewDecision(Scoped):
    """What accepting or rejecting a statement changed, so that it can be undone."""

    assertion = models.OneToOneField(Assertion, models.CASCADE, related_name="+")
    changes = models.JSONField(help_text="By assertion id: how it was left, and its fields before.")

    def __str__(self) -> str:
        return f"Decision on {self.assertion_id}"
