"""Assertions: recording statements on the timeline of their key. Call these in a transaction, with the scope
locked.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import Principal, Scope
from facts import first_names, merge, search_index
from facts.models import Assertion, Entity, Name, SearchEntry, Slot
from facts.models.timelines import RULES_VERSION, UNKNOWN_START
from facts.names import key_digest, name_digest, names_a_party, synonym_digests, value_digest
from facts.namesakes import told_apart
from facts.rebuild import rebuild
from facts.statements import Statement
from memories.models import Memory

# Stating the one ends the other.
_OPPOSITES = {"likes": "dislikes", "dislikes": "likes"}
# What another reading of the same memory may change in an assertion.
_READING = ("status", "origin", "confidence", "rules", "referent_id", "referent_revision")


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
    return _add(memory, _drafts(scope, memory, statements, origin))


def redraw(
    scope: Scope, memory: Memory, statements: Sequence[Statement], origin: str, *, spare_llm: bool
) -> list[Assertion]:
    """As `assert_from`, for all that it says. What an earlier reading found besides is withdrawn, unless decided on."""
    said = told_apart(scope.pk, statements)
    opposites = [replace(each, key=key, ends=True) for each in said if (key := _opposite(each))]
    drafts = _drafts(scope, memory, [*said, *opposites], origin)
    earlier = memory.assertions.filter(source_revision=memory.revision).exclude(origin=Assertion.Origin.DIRECT)
    revisable = earlier.filter(decided_at=None).exclude(status=Assertion.Status.RETRACTED)
    if old := list(revisable.exclude(origin=Assertion.Origin.LLM) if spare_llm else revisable):
        again = {_claim(each): each for each in drafts}
        _respect_decisions(memory, drafts)
        for each in old:
            if draft := again.get(_claim(each)):
                for name in _READING:
                    setattr(each, name, getattr(draft, name))
            else:
                each.status = Assertion.Status.WITHDRAWN
        Assertion.objects.bulk_update(old, _READING)
        rebuild({each.slot_id for each in old})
    ending = {_claim(each) for each in drafts if each.ends and each.slot.key in _OPPOSITES.values()}
    return [each for each in _add(memory, drafts) if not (opposites and _claim(each) in ending)]


def _opposite(statement: Statement) -> str | None:
    return None if statement.ends or statement.doubtful else _OPPOSITES.get(statement.key)


def _drafts(scope: Scope, memory: Memory, statements: Sequence[Statement], origin: str) -> list[Assertion]:
    drafts = []
    for statement in statements:
        referent_id, revision = statement.referent or (0, 0)
        if referent_id and not Memory.objects.filter(pk=referent_id, revision=revision, scope=scope).live().exists():
            continue
        assertion = _draft(scope, statement, memory.occurred_at, origin=origin, author_id=memory.author_id)
        assertion.source, assertion.source_revision, assertion.rules = memory, memory.revision, RULES_VERSION
        assertion.referent_id, assertion.referent_revision = referent_id or None, revision or None
        drafts.append(assertion)
    return [each for each in drafts if each.slot.object_id != each.slot.entity_id]


def _add(memory: Memory, drafts: Sequence[Assertion]) -> list[Assertion]:
    seen = {_claim(each) for each in memory.assertions.filter(source_revision=memory.revision)} if drafts else set()
    new = []
    for assertion in drafts:
        if _claim(assertion) not in seen:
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
    has_two_ends = statement.is_relation or names_a_party(statement.key, statement.value)
    names = [statement.entity, statement.value] if has_two_ends else [statement.entity]
    ends = [ensure_entity(scope, name) for name in names]
    if first_names.resolve(scope, statement, ends, is_extracted=is_extracted):
        ends = [ensure_entity(scope, name) for name in names]
    entity = ends[0]
    if is_extracted and not statement.is_relation and (alike := _for_extracted(entity, statement.key)):
        return alike
    place = {"team_id": scope.team_id, "scope_id": scope.pk}
    slot, _ = Slot.objects.get_or_create(
        entity=entity,
        key_digest=key_digest(statement.key),
        object=ends[1] if statement.is_relation else None,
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
