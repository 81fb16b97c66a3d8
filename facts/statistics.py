"""Statistics: how much is known, in counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Avg, Count, F, OuterRef, Q, Subquery
from django.utils import timezone

from accounts.access import Actor
from facts import conflicts
from facts.models import Entity, Fact, Name
from facts.models.timelines import FactQuerySet
from facts.names import PARTY_KEYS

CATEGORIES_COUNTED = 100


@dataclass(frozen=True)
class Statistics:
    facts: int
    relations: int
    entities: int
    permanent: int
    past: int
    upcoming: int
    mean_confidence: float | None
    categories: dict[str, int]
    conflicts: int
    held_for_review: int


def statistics(actor: Actor, scopes: Sequence[str] | None = None) -> Statistics:
    now = timezone.now()
    scope_ids = actor.scopes_to_read(scopes, field="scope")
    known = Fact.objects.filter(team=actor.team, scope__in=scope_ids).known()
    values, relations = known.holding(now).values_only(), known.holding(now).relations()
    categories = values.exclude(category="").values_list("category").annotate(count=Count("pk"))
    return Statistics(
        **values.aggregate(
            facts=Count("pk"), permanent=Count("pk", filter=Q(permanent=True)), mean_confidence=Avg("confidence")
        ),
        **known.aggregate(
            past=Count("pk", filter=Q(valid_to__lte=now)), upcoming=Count("pk", filter=Q(valid_from__gt=now))
        ),
        relations=relations.count(),
        entities=known.holding(now).values("slot__entity").union(relations.values("slot__object")).count(),
        categories=dict(categories.order_by("-count", "category")[:CATEGORIES_COUNTED]),
        conflicts=conflicts.open_conflicts(scope_ids).count(),
        held_for_review=conflicts.held_for_review(scope_ids).count(),
    )


def counts_by_entity(facts: FactQuerySet, entities: Sequence[Entity]) -> tuple[Counter[int], Counter[int]]:
    """By entity id: how many values each has among these facts, and how many relations in either direction.

    Being somebody's manager, employer or the like counts as a relation.
    """

    def count(rows: FactQuerySet, end: str) -> Counter[int]:
        return Counter(dict(rows.filter(**{f"{end}__in": entities}).values_list(end).annotate(Count("pk"))))

    incoming = count(facts.exclude(slot__entity=F("slot__object")), "slot__object")
    naming = facts.filter(scope=OuterRef("scope"), value_name=OuterRef("digest"), slot__key_digest__in=PARTY_KEYS)
    times = (
        naming.exclude(slot__entity=OuterRef("entity")).order_by().values("scope").annotate(n=Count("pk")).values("n")
    )
    for entity_id, n in Name.objects.filter(entity__in=entities).values_list("entity", Subquery(times)):
        incoming[entity_id] += n or 0
    return count(facts.values_only(), "slot__entity"), count(facts.relations(), "slot__entity") + incoming
