"""Value links: a fact whose value is an entity's name or alias points at that entity, as a relation does.

They are matched on reading, by `Fact.value_name`, so they follow aliases, merges and entities that come later.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from facts.models import Assertion, Entity, Fact, Name
from facts.names import PARTY_KEYS, name_digest
from language.masking import masked


def spoken_of(entities: QuerySet[Entity], known_at: datetime | None = None) -> QuerySet[Entity]:
    """Those with a fact or relation, past or present. One whose sources were all forgotten shows nowhere."""
    return entities.filter(occurs_in(Fact.objects.known(known_at)))


def occurs_in(facts: QuerySet[Fact], entity: str = "pk") -> Q:
    """A filter for entities: it is a subject or object of these facts, or their manager, employer or the like."""
    valued = facts.filter(scope=OuterRef("scope"), value_name=OuterRef("digest"), slot__key_digest__in=PARTY_KEYS)
    return Q(
        Exists(facts.filter(slot__entity=OuterRef(entity)))
        | Exists(facts.filter(slot__object=OuterRef(entity)))
        | Exists(Name.objects.filter(Exists(valued), entity=OuterRef(entity)))
    )


def shown_names(scope_ids: Collection[int], known_at: datetime | None = None) -> QuerySet[Name]:
    return Name.objects.filter(occurs_in(Fact.objects.known(known_at), "entity"), scope__in=scope_ids)


def is_secret(key: str, value: str) -> bool:
    """A password that happens to be an entity's name must not be given away by a link."""
    return bool(masked(value, key) != value)


def targets(facts: Sequence[Fact], scope_ids: Collection[int], known_at: datetime | None = None) -> dict[int, Entity]:
    """By the facts' pks: the entity that each value names, in its own scope or else in another of these."""
    names = shown_names({*scope_ids, *(fact.scope_id for fact in facts)}, known_at).filter(
        team__in={fact.team_id for fact in facts}, digest__in={fact.value_name for fact in facts}
    )
    called = defaultdict(list)
    for name in names.select_related("entity").order_by("pk"):
        called[name.digest].append(name.entity)
    found = {}
    for fact in facts:
        named = called[fact.value_name]
        if named and fact.slot.entity not in named and not is_secret(fact.slot.key, fact.value):
            found[fact.pk] = next((each for each in named if each.scope_id == fact.scope_id), named[0])
    return found


def pointing_at(entity: Entity, facts: QuerySet[Fact], known_at: datetime | None = None) -> QuerySet[Fact]:
    """Those of the facts whose value names it. In another scope, an entity of that scope comes first."""
    own_scope_has_one = Name.objects.filter(
        occurs_in(Fact.objects.known(known_at), "entity"),
        team=entity.team_id,
        scope=OuterRef("scope"),
        digest=OuterRef("value_name"),
    )
    naming = facts.filter(value_name__in=entity.names.values("digest")).exclude(slot__entity=entity)
    naming = naming.filter(Q(scope=entity.scope_id) | ~Exists(own_scope_has_one))
    for key, value in naming.values_list("slot__key", "value").distinct():
        if is_secret(key, value):
            naming = naming.exclude(slot__key=key, value=value)
    return naming


def naming_assertions(entity_ids: Collection[int]) -> dict[int, list[int]]:
    """By entity: the assertions of its scope that give it as a manager, employer or the like, counting or not."""
    names = Name.objects.filter(entity__in=entity_ids).values_list("scope", "digest", "entity")
    called = {(scope_id, digest): entity_id for scope_id, digest, entity_id in names}
    said = Assertion.objects.filter(scope__in={scope_id for scope_id, _ in called}, slot__key_digest__in=PARTY_KEYS)
    found = defaultdict(list)
    for pk, scope_id, value in said.values_list("pk", "scope", "value"):
        if entity_id := called.get((scope_id, name_digest(value))):
            found[entity_id].append(pk)
    return dict(found)


def named_by(said: QuerySet[Assertion]) -> set[int]:
    """The ids of the entities that these assertions give as a manager, employer or the like."""
    values = said.filter(slot__key_digest__in=PARTY_KEYS).values_list("scope", "value")
    wanted = {(scope_id, name_digest(value)) for scope_id, value in values}
    names = Name.objects.filter(scope__in={each[0] for each in wanted}, digest__in={each[1] for each in wanted})
    return {name.entity_id for name in names if (name.scope_id, name.digest) in wanted}
