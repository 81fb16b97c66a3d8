"""Statistics: how much is known, in counts."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Avg, Count, Q
from django.utils import timezone

from accounts.access import Actor
from facts import conflicts
from facts.models import Fact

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
