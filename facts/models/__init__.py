from facts.models.decisions import ReviewDecision
from facts.models.entities import Entity, Name
from facts.models.queues import UnreadByLlm
from facts.models.search import SearchEntry
from facts.models.timelines import Assertion, Fact, Slot

__all__ = [
    "Assertion",
    "Entity",
    "Fact",
    "Name",
    "ReviewDecision",
    "SearchEntry",
    "Slot",
    "UnreadByLlm",
]
