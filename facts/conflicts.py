"""The review queue. What waits for a decision: conflicts, doubtful statements, and scopes that disagree.

The scope ids come from `Actor.scopes_to_read`, or are the one scope that sleep works on.
"""

from collections.abc import Collection, Sequence

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, OuterRef, Q, Subquery
from django.db.models.functions import Greatest
from django.utils import timezone

from facts.models import Assertion, Fact
from facts.models.timelines import AssertionQuerySet
from facts.names import name_digest

MOST_DISAGREEMENTS = 100
FACTS_OF_A_DISAGREEMENT = 20


def open_conflicts(scope_ids: Collection[int]) -> AssertionQuerySet:
    """Extracted assertions that a set or permanent value keeps out. Each has that fact's pk as `opposed_id`.

    Once that value has been replaced or ended, there is nothing left to decide.
    """
    opposed = (
        Fact.objects.known()
        .filter(Q(valid_to=None) | Q(valid_to__gt=timezone.now()), slot=OuterRef("slot"))
        .filter(
            Q(valid_from__lte=OuterRef("valid_from"))
            | Q(valid_from__lte=OuterRef("source__occurred_at"))
            | Q(valid_from__lt=OuterRef("valid_to"))
            | Q(permanent=True)
        )
        .exclude(
            Q(value_digest=OuterRef("value_digest"))
            & Q(valid_from__gt=Greatest(OuterRef("valid_from"), OuterRef("source__occurred_at")), slot__object=None)
        )
        .order_by("valid_from")
    )
    contested = Assertion.objects.filter(scope__in=scope_ids, contested=True).counting()
    return contested.annotate(opposed_id=Subquery(opposed.values("pk")[:1])).filter(opposed_id__isnull=False)


def opposed_facts(conflicts: Sequence[Assertion]) -> list[Fact]:
    """For rows of `open_conflicts`, the fact that each contradicts, in the same order."""
    ids = [vars(each)["opposed_id"] for each in conflicts]
    facts = Fact.objects.select_related("scope", "slot__entity", "slot__object").in_bulk(ids)
    return [facts[id] for id in ids]


def held_for_review(scope_ids: Collection[int]) -> AssertionQuerySet:
    return Assertion.objects.filter(scope__in=scope_ids, status=Assertion.Status.DOUBTFUL).backed()


def disagreements(scope_ids: Collection[int], most: int = MOST_DISAGREEMENTS) -> list[list[Fact]]:
    """Groups of current facts, one a scope, that give different values to a key of entities with a name in common.

    They are never stored, since that would show one scope's value to the readers of the other.
    """
    if len(scope_ids) < 2:
        return []
    groups = (
        Fact.objects.filter(scope__in=scope_ids)
        .current()
        .values_only()
        .values("slot__entity__names__digest", "slot__key_digest")
        .annotate(different=Count("value_digest", distinct=True), ids=ArrayAgg("pk", order_by="pk"))
        .annotate(digests=ArrayAgg("value_digest", order_by="pk"))
        .filter(different__gt=1)
        .values_list("ids", "digests")
        .order_by("ids")
        .distinct()
    )
    chosen = [_every_side(ids, digests) for ids, digests in groups[:most]]
    facts = Fact.objects.select_related("scope", "slot__entity").in_bulk([id for ids in chosen for id in ids])
    return [[facts[id] for id in ids] for ids in chosen]


def _every_side(ids: list[int], digests: list[str]) -> list[int]:
    """Where a group must be cut, one fact of each value comes before a second of any."""
    one_of_each = dict(zip(digests, ids, strict=True)).values()
    return sorted(list(dict.fromkeys([*one_of_each, *ids]))[:FACTS_OF_A_DISAGREEMENT])


def disputed(facts: Sequence[Fact], scope_ids: Collection[int]) -> set[int]:
    """The pks of those that a waiting statement contradicts, or on which these scopes disagree."""
    conflicts = open_conflicts({fact.scope_id for fact in facts}).filter(slot__in=[fact.slot_id for fact in facts])
    opposed = {vars(each)["opposed_id"] for each in conflicts.only("pk")}
    topics = {fact.pk: (name_digest(fact.slot.entity.name), fact.slot.key_digest) for fact in facts}
    current = Fact.objects.filter(scope__in=scope_ids).current().values_only()
    divided = set(
        current.filter(
            slot__entity__names__digest__in={name for name, _ in topics.values()},
            slot__key_digest__in={key for _, key in topics.values()},
        )
        .values("slot__entity__names__digest", "slot__key_digest")
        .annotate(different=Count("value_digest", distinct=True))
        .filter(different__gt=1)
        .values_list("slot__entity__names__digest", "slot__key_digest")
    )
    return opposed | {pk for pk in current.filter(pk__in=topics).values_list("pk", flat=True) if topics[pk] in divided}
