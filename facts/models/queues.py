from django.db import models

from facts.models.entities import Scoped
from memories.models import Memory


class UnreadByLlm(Scoped):
    """A memory that only the local rules have read, because the team's LLM did not answer."""

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="+")
    retry_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Unread by the LLM: {self.memory_id}"
