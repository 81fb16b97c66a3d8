"""Entity merging: making two entities of one scope into one. Call this in a transaction, with the scope locked."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from facts import search_index
from facts.models import Assertion, Entity, Fact, Name, SearchEntry, Slot
from facts.names import synonym_digests
from facts.rebuild import rebuild


def absorb(kept: Entity, merged: Entity) -> None:
    SearchEntry.objects.filter(slot__in=_slots_of(merged)).delete()
    changed = _retract_links_between(kept, merged)
    moving = list(_slots_of(merged).order_by("pk"))
    staying = _slots_of(kept).exclude(pk__in=_slots_of(merged)).order_by("pk")
    by_identity = {_identity(slot): slot for slot in staying}
    values = [slot for slot in by_identity.values() if not slot.object_id]
    moved, joined = [], []
    for slot in moving:
        if slot.entity_id == merged.pk:
            slot.entity_id = kept.pk
        if slot.object_id == merged.pk:
            slot.object_id = kept.pk
        synonyms = frozenset() if slot.object_id else synonym_digests(slot.key)
        alike = next((each for each in values if each.key_digest in synonyms), slot)
        target = by_identity.setdefault(_identity(slot), alike)
        if target is slot:
            moved.append(slot)
        else:
            join(target, slot)
            joined.append(slot.pk)
            changed.add(target.pk)
    Slot.objects.filter(pk__in=joined).delete()
    Slot.objects.bulk_update(moved, ["entity", "object"], batch_size=500)
    Name.objects.filter(entity=merged).update(entity=kept)
    Entity.objects.filter(pk=merged.pk).delete()
    search_index.names_changed(kept)
    rebuild(changed)


def _slots_of(entity: Entity) -> QuerySet[Slot]:
    return Slot.objects.filter(Q(entity=entity) | Q(object=entity))


def _identity(slot: Slot) -> tuple[int, str, int | None]:
    return slot.entity_id, slot.key_digest, slot.object_id


def _retract_links_between(one: Entity, other: Entity) -> set[int]:
    """Nobody said that the entity relates to itself, which is what "Bob same_as Robert" would become."""
    between = Slot.objects.filter(Q(entity=one, object=other) | Q(entity=other, object=one))
    slot_ids = set(between.values_list("pk", flat=True))
    standing = Assertion.objects.filter(slot__in=slot_ids).exclude(status=Assertion.Status.REJECTED)
    standing.update(status=Assertion.Status.RETRACTED)
    return slot_ids


def join(target: Slot, slot: Slot) -> None:
    # Two timelines cannot stand in one slot. This one becomes what we believed until now, and both are rebuilt as one.
    Fact.objects.filter(slot=slot).known().update(known_to=timezone.now())
    Fact.objects.filter(slot=slot).update(slot=target)
    Assertion.objects.filter(slot=slot).update(slot=target)
