"""The rebuild: bringing the stored facts in line with the assertions. Call these in a transaction, with the scope
locked.
"""

import uuid
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F
from django.utils import timezone

from facts import timeline
from facts.conflicts import open_conflicts
from facts.models import Assertion, Fact
from facts.names import value_name
from webhooks.models import Event
from webhooks.outbox import announce

# These may change without what we believed having changed.
_DETAILS = ("category", "confidence", "permanent", "assertion_ids")
# A change that is dated further back than this is told as history.
_NEWS = timedelta(days=366)
# A memory that is stored longer after it occurred is an old record, and an import may bring thousands.
_STORED_PROMPTLY = timedelta(days=7)


def rebuild(slot_ids: Collection[int], *, restoring: bool = False) -> None:
    """Webhooks hear of the conflicts that arise, unless these are only being restored."""
    now = timezone.now()
    said = defaultdict(list)
    for assertion in Assertion.objects.filter(slot__in=slot_ids).counting().annotate(said_at=F("source__occurred_at")):
        said[assertion.slot_id].append(assertion)
    standing = {_belief(fact): fact for fact in Fact.objects.filter(slot__in=slot_ids).known()}
    uid_by_assertion = {id: fact.uid for fact in standing.values() for id in fact.assertion_ids}
    new, touched, contested, uids_taken = [], [], [], set()
    for assertions in said.values():
        built = timeline_of(assertions)
        contested += built.contested
        for interval in built.intervals:
            fact = _as_fact(interval, now)
            if old := standing.pop(_belief(fact), None):
                fact.pk, fact.uid = old.pk, old.uid
                touched += [fact] if any(getattr(fact, name) != getattr(old, name) for name in _DETAILS) else []
                uids_taken.add(fact.uid)
            else:
                new.append((fact, interval))
    for fact, interval in new:
        # A fact keeps its id when it is closed, or turns out to have begun earlier.
        inherited = [uid_by_assertion[id] for id in fact.assertion_ids if id in uid_by_assertion]
        free = (uid for uid in (*inherited, interval.first.uid) if uid not in uids_taken)
        fact.uid = next(free, None) or uuid.uuid4()
        uids_taken.add(fact.uid)
    Fact.objects.filter(pk__in=[fact.pk for fact in standing.values()]).update(known_to=now)
    Fact.objects.bulk_update(touched, _DETAILS)
    Fact.objects.bulk_create(fact for fact, _ in new)
    ids = [each.pk for each in contested]
    Assertion.objects.filter(slot__in=slot_ids, contested=True).exclude(pk__in=ids).update(contested=False)
    if Assertion.objects.filter(pk__in=ids, contested=False).update(contested=True) and not restoring:
        _announce([each for each in contested if not each.contested])


def follow_sources(memory_ids: Sequence[int]) -> None:
    """These memories were edited, moved, retired or restored, so what was drawn from them counts anew, or no longer."""
    if slot_ids := set(Assertion.objects.drawn_from(memory_ids).values_list("slot", flat=True)):
        rebuild(slot_ids)


def timeline_of(assertions: Sequence[Assertion]) -> timeline.Timeline:
    """Of one slot's assertions, each with its source's time as `said_at`. Their dates may be changed in place."""
    _keep_news_current(assertions)
    return timeline.build(assertions)


def _announce(contested: Sequence[Assertion]) -> None:
    conflicts = open_conflicts({each.scope_id for each in contested}).filter(pk__in=[each.pk for each in contested])
    news = conflicts.exclude(source__occurred_at__lt=F("source__created_at") - _STORED_PROMPTLY)
    for team_id, scope_id, uid in news.values_list("team", "scope", "uid"):
        announce(Event.CONFLICT, team_id, scope_id, uid)


def _keep_news_current(assertions: Sequence[Assertion]) -> None:
    """ "I moved to Porto in March" must not lose to an undated "I live in Graz" that was said before it, in April.

    Then it counts from when it was said. Only these copies change, so its own date returns if the other is withdrawn.
    """

    def said(each: Assertion) -> tuple[datetime, int]:
        return vars(each)["said_at"] or each.recorded_at, each.source_id or 0

    undated = [each for each in assertions if each.valid_from == said(each)[0]]
    for each in assertions:
        age = said(each)[0] - each.valid_from
        if each.source_id and not each.valid_to and age > timedelta(0) and (each.ends or age <= _NEWS):
            between = (other for other in undated if each.valid_from < other.valid_from and said(other) < said(each))
            if any((other.value_digest == each.value_digest) == (other.ends != each.ends) for other in between):
                each.valid_from = said(each)[0]


def _belief(fact: Fact) -> tuple[Any, ...]:
    return fact.slot_id, fact.value, fact.valid_from, fact.valid_to


def _as_fact(interval: timeline.Interval, now: datetime) -> Fact:
    first = interval.first
    return Fact(
        team_id=first.team_id,
        scope_id=first.scope_id,
        slot_id=first.slot_id,
        value=first.value,
        value_digest=first.value_digest,
        value_name=value_name(first.value),
        valid_from=first.valid_from,
        valid_to=interval.valid_to,
        known_from=now,
        category=interval.category,
        confidence=interval.confidence,
        permanent=interval.permanent,
        assertion_ids=[each.pk for each in interval.assertions],
    )
