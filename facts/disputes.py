"""Which of some facts are in dispute, without working out every conflict of their scopes."""

from collections.abc import Collection, Sequence

from django.db.models import Count

from facts.conflicts import open_conflicts
from facts.models import Fact
from facts.naming import name_digest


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
