"""The effect of upkeep: what forgetting some memories would do to the facts. Prune and curate ask through
`memories.upkeep.derived`.
"""

import copy
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from django.db.models import F
from django.utils import timezone

from facts.consolidation import previewed_statements
from facts.models import Assertion, Fact
from facts.names import key_digest, name_digest, value_digest
from facts.rebuild import timeline_of
from facts.timeline import Interval
from memories.models import Memory
from memories.upkeep.derived import FactChange


def needed(going: Collection[int], *, may_lapse: bool) -> set[int]:
    now = timezone.now()
    kept = _unread_updates(going)
    leaving = set(going) - kept
    slots = [(said, _standing(said, (), now)) for said in _assertions_by_slot(going)]

    def is_harmed(said: list[Assertion], before: set[tuple[str, datetime | None]]) -> bool:
        after = _standing(said, leaving, now)
        return not after <= before if may_lapse else after != before

    # A memory that stays for one fact may state an outdated value of another, so go round until all are settled.
    count = -1
    while count != len(kept):
        count = len(kept)
        for said, before in slots:
            for each in sorted(said, key=lambda each: (each.valid_from, each.source_id or 0), reverse=True):
                if each.source_id in leaving:
                    if not is_harmed(said, before):
                        break
                    leaving.remove(each.source_id)
                    kept.add(each.source_id)
    return kept


def changes(going: Collection[int]) -> list[FactChange]:
    now, found = timezone.now(), []
    leaving = set(going)
    for said in _assertions_by_slot(going):
        left = {each.pk for interval in _intervals(said, leaving) for each in interval.assertions}
        found += [
            FactChange(str(interval.first.uid), current=interval.holds_at(now))
            for interval in _intervals(said, ())
            if left.isdisjoint(each.pk for each in interval.assertions)
        ]
    return sorted(found, key=lambda change: not change.current)


def describe(scope_id: int, changes: Sequence[FactChange]) -> list[dict[str, Any]]:
    rows = Assertion.objects.filter(scope=scope_id, uid__in=[change.assertion for change in changes])
    found = {str(each.uid): each for each in rows.select_related("slot__entity", "slot__object")}
    return [
        {
            "entity": said.slot.entity.name,
            "key": said.slot.key,
            "value": said.slot.object.name if said.slot.object else said.value,
            "current": change.current,
        }
        for change in changes
        if (said := found.get(change.assertion))
    ]


def _assertions_by_slot(memory_ids: Collection[int]) -> list[list[Assertion]]:
    """All that counts in the slots that these memories speak of."""
    slots = Assertion.objects.filter(source__in=memory_ids).values("slot")
    said = defaultdict(list)
    rows = Assertion.objects.filter(slot__in=slots).counting().annotate(said_at=F("source__occurred_at"))
    for assertion in rows.order_by("pk"):
        said[assertion.slot_id].append(assertion)
    return list(said.values())


def _intervals(said: Sequence[Assertion], without: Collection[int]) -> list[Interval]:
    return timeline_of([copy.copy(each) for each in said if each.source_id not in without]).intervals


def _standing(said: Sequence[Assertion], without: Collection[int], now: datetime) -> set[tuple[str, datetime | None]]:
    """The values that hold now or will, each with its end."""
    return {(each.first.value_digest, each.valid_to) for each in _intervals(said, without) if each.holds_at(now)}


def _unread_updates(going: Collection[int]) -> set[int]:
    """Memories that sleep has yet to read, and that replace the value of a fact or of a memory that stays."""
    scope_id = Memory.objects.values_list("scope", flat=True).filter(pk=next(iter(going))).first() or 0
    told: dict[tuple[str, str], list[tuple[datetime, str, bool, int]]] = defaultdict(list)
    for memory, each in previewed_statements(scope_id, checked=False):
        key = name_digest(each.entity), key_digest(each.key)
        told[key].append((memory.occurred_at, value_digest(each.value), each.ends, memory.pk))
    facts = Fact.objects.filter(scope=scope_id, slot__key_digest__in={key for _, key in told}).current()
    for fact in facts.select_related("slot__entity", "slot__object"):
        value = value_digest(fact.slot.object.name) if fact.slot.object else fact.value_digest
        told[name_digest(fact.slot.entity.name), fact.slot.key_digest].append((fact.valid_from, value, False, 0))
    updates = set()
    for said in told.values():
        said.sort(key=lambda each: (each[0], each[3]))
        staying = [each for each in said if each[3] not in going]
        if staying and said[-1][1:3] != staying[-1][1:3]:
            updates.add(said[-1][3])
    return updates
