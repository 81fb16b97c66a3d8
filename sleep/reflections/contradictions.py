"""Contradictions: a memory that disagrees with a value which it may not replace."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet

from core.text import shorten
from facts.models import Assertion, Fact
from memories.models import Reflection
from memories.reflections import ReflectionDraft
from sleep.reflections.context import MOST_DUE, ReflectionContext, named, quoted, sources_of

USEFULNESS = 0.8


def find(context: ReflectionContext) -> Iterator[ReflectionDraft]:
    had = Reflection.objects.filter(scope=context.scope).exclude(conflict_uid=None).values("conflict_uid")
    unsaid = _contested().filter(scope=context.scope).exclude(uid__in=had)
    for claim in unsaid.select_related("slot__entity", "slot__object", "source").order_by("-pk")[:MOST_DUE]:
        slot = claim.slot
        fact = Fact.objects.filter(slot=slot).current().first()
        if not fact or not claim.source or (fact.value_digest == claim.value_digest and not claim.ends):
            continue
        if slot.object:
            held = shorten(f"{slot.entity.name} {slot.key.replace('_', ' ')} {slot.object.name}", 200)
            held = f"It is on record that {held}"
        else:
            held = f"The record has {named(slot.entity.name, slot.key, quoted(fact.value))}"
        says = "that this no longer holds" if claim.ends else quoted(claim.value)
        yield ReflectionDraft(
            Reflection.Kind.CONTRADICTION,
            f"{slot.pk} {fact.value_digest} {claim.value_digest} {claim.ends}",
            f"{held}, but a memory of {context.dated(claim.source.occurred_at)} says {says}. Which is right?",
            USEFULNESS,
            [claim.source, *sources_of(fact)],
            fact_uid=fact.uid,
            conflict_uid=claim.uid,
        )


def is_unresolved(now: object) -> Q:
    return Q(conflict_uid=None) | Q(Exists(_contested().filter(uid=OuterRef("conflict_uid"))))


def _contested() -> QuerySet[Assertion]:
    return Assertion.objects.counting().filter(contested=True)
