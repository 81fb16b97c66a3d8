"""Citing and naming a fact."""

from core.text import shorten
from facts.models import Assertion, Fact
from memories.models import Memory

MOST_CITED = 10


def sources_of(fact: Fact) -> list[Memory]:
    """The first of them gave the value its wording, so erasing that memory takes the quotation with it."""
    stated = Assertion.objects.filter(pk__in=fact.assertion_ids[:MOST_CITED]).select_related("source")
    return [assertion.source for assertion in stated if assertion.source]


def named(entity: str, key: str, value: str) -> str:
    """The key stands as a label, since it may be a noun ("deadline") or a verb ("expires")."""
    return f"{shorten(entity, 80)} ({shorten(key.replace('_', ' '), 80)}: {value})"
