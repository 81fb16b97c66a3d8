"""Assertions: recording statements on the timeline of their key. Call these in a transaction, with the scope
locked.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.models import Principal, Scope
from facts.models import Assertion, Slot
from facts.models.timelines import RULES_VERSION, UNKNOWN_START
from facts.names import value_digest
from facts.namesakes import told_apart
from facts.rebuild import rebuild
from facts.slots import ensure_slot, ensure_slots
from facts.statements import Statement
from memories.models import Memory

# Stating the one ends the other.
_OPPOSITES = {"likes": "dislikes", "dislikes": "likes"}
# What another reading of the same memory may change in an assertion.
_READING = ("status", "origin", "confidence", "rules", "referent_id", "referent_revision")


def assert_directly(scope: Scope, author: Principal, statement: Statement, now: datetime | None = None) -> Assertion:
    return assert_together(scope, author, [(statement, None)], now)[0]


def assert_together(
    scope: Scope, author: Principal, said: Sequence[tuple[Statement, Memory | None]], now: datetime | None = None
) -> list[Assertion]:
    """Set one group of `slots.independent_groups`. Each cites its memory, unless that has said as much before."""
    slots = ensure_slots(scope, [statement for statement, _ in said])
    cited = _claims_of([memory for _, memory in said if memory])
    direct, new = Assertion.Origin.DIRECT, []
    for (statement, memory), slot in zip(said, slots, strict=True):
        draft = _drawn(slot, statement, memory, direct) if memory else None
        if draft is None or (draft.source_id, _claim(draft)) in cited:
            # Each has a moment of its own, or of two undated values the second would correct the first, not follow it.
            said_at = now or timezone.now()
            draft = _draft(slot, statement, said_at, origin=direct, author_id=author.pk, recorded_at=said_at)
        new.append(draft)
    _save(new)
    return new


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
        _respect_decisions(drafts)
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
        slot = ensure_slot(scope, statement, is_extracted=origin != Assertion.Origin.DIRECT)
        assertion = _drawn(slot, statement, memory, origin)
        assertion.referent_id, assertion.referent_revision = referent_id or None, revision or None
        drafts.append(assertion)
    return [each for each in drafts if each.slot.object_id != each.slot.entity_id]


def _add(memory: Memory, drafts: Sequence[Assertion]) -> list[Assertion]:
    said = memory.assertions.filter(source_revision=memory.revision)
    seen = set(map(_claim, said)) if drafts else set()
    new = []
    for assertion in drafts:
        if _claim(assertion) not in seen:
            seen.add(_claim(assertion))
            new.append(assertion)
    _save(new)
    return new


def _save(new: Sequence[Assertion]) -> None:
    if new:
        _respect_decisions(new)
        Assertion.objects.bulk_create(new)
        rebuild({assertion.slot_id for assertion in new})


def _claims_of(memories: Sequence[Memory]) -> set[tuple[int | None, tuple[int, str, bool]]]:
    said = Assertion.objects.filter(source__in=memories, source_revision=F("source__revision"))
    return {(each.source_id, _claim(each)) for each in said} if memories else set()


def decide(assertions: QuerySet[Assertion], status: Assertion.Status) -> None:
    """Accept, reject or retract them."""
    if slot_ids := set(assertions.values_list("slot", flat=True)):
        assertions.update(status=status, decided_at=timezone.now())
        rebuild(slot_ids)


def _drawn(slot: Slot, statement: Statement, memory: Memory, origin: str) -> Assertion:
    source = {"source": memory, "source_revision": memory.revision, "rules": RULES_VERSION}
    return _draft(slot, statement, memory.occurred_at, origin=origin, author_id=memory.author_id, **source)


def _draft(slot: Slot, statement: Statement, said_at: datetime, **provenance: Any) -> Assertion:
    value = "" if statement.is_relation else statement.value
    return Assertion(
        team_id=slot.team_id,
        scope_id=slot.scope_id,
        slot=slot,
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


def _respect_decisions(new: Sequence[Assertion]) -> None:
    """Reading a memory again, or reading it late, must not undo what somebody has decided."""
    if not (drawn := [(each, each.source) for each in new if each.source]):
        return
    decided = Assertion.objects.filter(slot__in={each.slot_id for each, _ in drawn}, decided_at__isnull=False)
    own, retracted_at = {}, defaultdict(list)
    for each in decided.order_by("decided_at"):
        own[each.source_id, _claim(each)] = each
        if each.status == Assertion.Status.RETRACTED and each.decided_at:
            retracted_at[_claim(each)].append(each.decided_at)
    for assertion, memory in drawn:
        if earlier := own.get((memory.pk, _claim(assertion))):
            assertion.status, assertion.decided_at = earlier.status, earlier.decided_at
            if earlier.status == Assertion.Status.ACCEPTED:
                assertion.permanent, assertion.category = earlier.permanent, earlier.category
        elif any(at >= min(memory.created_at, memory.occurred_at) for at in retracted_at[_claim(assertion)]):
            assertion.status = Assertion.Status.DOUBTFUL
