"""Assertions: recording statements on the timeline of their key. Call these in a transaction, with the scope
locked.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import Principal, Scope
from facts import merge, search_index
from facts.models import Assertion, Entity, Name, SearchEntry, Slot
from facts.models.timelines import UNKNOWN_START
from facts.names import key_digest, name_digest, synonym_digests, value_digest
from facts.rebuild import rebuild
from facts.statements import Statement
from memories.models import Memory


def _for_extracted(entity: Entity, key: str) -> Slot | None:
    """The slot that somebody has set comes first, so that a disagreement with it shows as a conflict."""
    if not synonym_digests(key):
        return None
    slots = _alike(entity, key)
    return min(slots, key=lambda slot: (not vars(slot)["is_set"], slot.key_digest != key_digest(key)), default=None)


def _adopt_extracted(slot: Slot) -> None:
    """A key that is set directly takes over what only sleep has written under its synonyms."""
    if slot.object_id or not synonym_digests(slot.key):
        return
    if others := [each for each in _alike(slot.entity, slot.key) if each != slot and not vars(each)["is_set"]]:
        SearchEntry.objects.filter(slot__in=others).delete()
        for other in others:
            merge.join(slot, other)
            other.delete()
        search_index.names_changed(slot.entity)
        rebuild([slot.pk])


def _alike(entity: Entity, key: str) -> QuerySet[Slot]:
    slots = Slot.objects.filter(entity=entity, object=None, key_digest__in={key_digest(key), *synonym_digests(key)})
    direct = Assertion.objects.filter(slot=OuterRef("pk"), origin=Assertion.Origin.DIRECT)
    return slots.annotate(is_set=Exists(direct)).order_by("pk")


def assert_directly(scope: Scope, author: Principal, statement: Statement, now: datetime | None = None) -> Assertion:
    now = now or timezone.now()
    assertion = _draft(scope, statement, now, origin=Assertion.Origin.DIRECT, author=author, recorded_at=now)
    assertion.save()
    rebuild([assertion.slot_id])
    return assertion


def assert_from(scope: Scope, memory: Memory, statements: Sequence[Statement], origin: str) -> list[Assertion]:
    """What a memory says at its present revision. Returns the new assertions: saying it twice adds none."""
    seen = {_claim(each) for each in memory.assertions.filter(source_revision=memory.revision)}
    new = []
    for statement in statements:
        assertion = _draft(scope, statement, memory.occurred_at, origin=origin, author_id=memory.author_id)
        assertion.source, assertion.source_revision = memory, memory.revision
        if _claim(assertion) not in seen and assertion.slot.object_id != assertion.slot.entity_id:
            seen.add(_claim(assertion))
            new.append(assertion)
    if new:
        _respect_decisions(memory, new)
        Assertion.objects.bulk_create(new)
        rebuild({assertion.slot_id for assertion in new})
    return new


def decide(assertions: QuerySet[Assertion], status: Assertion.Status) -> None:
    """Accept, reject or retract them."""
    if slot_ids := set(assertions.values_list("slot", flat=True)):
        assertions.update(status=status, decided_at=timezone.now())
        rebuild(slot_ids)


def ensure_entity(scope: Scope, name: str) -> Entity:
    place = {"team_id": scope.team_id, "scope_id": scope.pk}
    if known := Name.objects.filter(digest=name_digest(name), **place).select_related("entity").first():
        return known.entity
    entity = Entity.objects.create(name=" ".join(name.split()), **place)
    Name.objects.create(entity=entity, text=entity.name, digest=name_digest(name), **place)
    return entity


def ensure_slot(scope: Scope, statement: Statement, *, is_extracted: bool = False) -> Slot:
    entity = ensure_entity(scope, statement.entity)
    if is_extracted and not statement.is_relation and (alike := _for_extracted(entity, statement.key)):
        return alike
    place = {"team_id": scope.team_id, "scope_id": scope.pk}
    slot, _ = Slot.objects.get_or_create(
        entity=entity,
        key_digest=key_digest(statement.key),
        object=ensure_entity(scope, statement.value) if statement.is_relation else None,
        defaults={"key": " ".join(statement.key.split()), **place},
    )
    if not is_extracted:
        _adopt_extracted(slot)
    return slot


def _draft(scope: Scope, statement: Statement, said_at: datetime, **provenance: Any) -> Assertion:
    value = "" if statement.is_relation else statement.value
    return Assertion(
        team_id=scope.team_id,
        scope_id=scope.pk,
        slot=ensure_slot(scope, statement, is_extracted=provenance["origin"] != Assertion.Origin.DIRECT),
        value=value,
        value_digest=value_digest(value),
        **_dates(statement, said_at),
        category=statement.category,
        confidence=statement.confidence,
        permanent=statement.permanent,
        status=Assertion.Status.DOUBTFUL if statement.doubtful else Assertion.Status.STATED,
        **provenance,
    )


def _dates(statement: Statement, said_at: datetime) -> dict[str, Any]:
    start, end = statement.valid_from or said_at, statement.valid_to
    if statement.ends:
        return {"ends": True, "valid_from": end or start}
    if end is None or end > start:
        return {"valid_from": start, "valid_to": end}
    # Only its end is known. A key's other values leave no telling where this one would fit.
    return (
        {"valid_from": UNKNOWN_START, "valid_to": end} if statement.is_relation else {"ends": True, "valid_from": end}
    )


def _claim(assertion: Assertion) -> tuple[int, str, bool]:
    return assertion.slot_id, assertion.value_digest, assertion.ends


def _respect_decisions(memory: Memory, new: Sequence[Assertion]) -> None:
    """Reading a memory again, or reading it late, must not undo what somebody has decided."""
    decided = Assertion.objects.filter(slot__in={each.slot_id for each in new}, decided_at__isnull=False)
    said_at = min(memory.created_at, memory.occurred_at)
    own = {_claim(each): each for each in decided.filter(source=memory).order_by("decided_at")}
    retracted = {_claim(each) for each in decided.filter(status=Assertion.Status.RETRACTED, decided_at__gte=said_at)}
    for assertion in new:
        if earlier := own.get(_claim(assertion)):
            assertion.status, assertion.decided_at = earlier.status, earlier.decided_at
            if earlier.status == Assertion.Status.ACCEPTED:
                assertion.permanent, assertion.category = earlier.permanent, earlier.category
        elif _claim(assertion) in retracted:
            assertion.status = Assertion.Status.DOUBTFUL
