"""Setting a fact or a relation directly."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.errors import Conflict, Invalid
from core.ids import missing, parse_id
from core.masking import MASK, keep_secrets
from facts.asserting import assert_directly, decide, ensure_slot
from facts.lookup import last_known
from facts.models import Assertion, Fact
from facts.models.timelines import UNKNOWN_START
from facts.statements import Statement


@dataclass(frozen=True)
class Written:
    fact: Fact
    # It only confirmed what was known: no value and no date has changed.
    confirmed: bool


class FactChanged(Conflict):
    code = "fact_changed"

    def __init__(self, current: Fact | None) -> None:
        super().__init__(f"This value has been {'replaced' if current else 'ended or retracted'} meanwhile.")
        self.current = current


@transaction.atomic
def set_fact(actor: Actor, statement: Statement, scope_name: str | None = None) -> Written:
    scope = actor.scope_to_write(scope_name)
    open_scopes([scope])
    # Read after the lock, so that parallel writes are dated in the order in which they take effect.
    now = timezone.now()
    _check_dates(statement, now)
    slot = ensure_slot(scope, statement)
    if slot.object_id == slot.entity_id:
        raise Invalid.field("object", "It names the same entity as the subject. A relation links two entities.")
    timeline = Fact.objects.filter(slot=slot).known()
    if MASK.search(statement.value) and not statement.is_relation and (current := timeline.holding(now).first()):
        statement = replace(statement, **keep_secrets(current, {"value": statement.value}))
    before = set(timeline.values_list("pk"))
    assertion = assert_directly(scope, actor.principal, statement, now)
    if assertion.valid_from == UNKNOWN_START:
        _overrule_undated(assertion, now)
    fact = timeline.get(assertion_ids__contains=[assertion.pk])
    action = "relation.set" if statement.is_relation else "fact.set"
    audit.record(actor, action, fact=fact.uid, assertion=assertion.uid)
    return Written(fact, confirmed=set(timeline.values_list("pk")) == before)


@transaction.atomic
def edit_value(actor: Actor, id: str, value: str, *, seen: str) -> Written:
    """Give a fact's key another value from now on, and keep all else.

    `seen` is the id of the value that the caller takes to hold, or empty where they know that none does.
    """
    if parse_id(id) is None:
        raise missing(id, "fact")
    scope = last_known(actor, id).scope
    actor.require(Level.WRITE, scope)
    open_scopes([scope])
    opened = last_known(actor, id)
    if opened.slot.object_id:
        raise missing(id, "fact")
    current = Fact.objects.filter(slot=opened.slot_id).current().first()
    if seen != (str(current.uid) if current else ""):
        raise FactChanged(current)
    statement = replace(restated(current or opened), value=value, valid_from=None)
    return set_fact(actor, statement if current else replace(statement, valid_to=None), scope.name)


def restated(fact: Fact) -> Statement:
    """All that a fact or relation says. An end that only comes from the next value's start is not its own."""
    slot, end = fact.slot, fact.valid_to
    said = Assertion.objects.filter(slot=slot, value_digest=fact.value_digest).counting()
    has_own_end = end and said.filter(Q(valid_to=end) | Q(ends=True, valid_from=end)).exists()
    return Statement(
        slot.entity.name,
        slot.key,
        slot.object.name if slot.object else fact.value,
        is_relation=slot.object is not None,
        category=fact.category,
        confidence=fact.confidence,
        permanent=fact.permanent,
        valid_from=None if fact.valid_from == UNKNOWN_START else fact.valid_from,
        valid_to=end if has_own_end else None,
    )


def _check_dates(statement: Statement, now: datetime) -> None:
    if statement.valid_to is None or statement.valid_to > (statement.valid_from or now):
        return
    if statement.valid_from:
        raise Invalid.field("valid_to", "It must be later than valid_from.")
    if not statement.is_relation:
        raise Invalid.field("valid_to", "It has passed, so say when the value began too, or end the fact instead.")


def _overrule_undated(until: Assertion, now: datetime) -> None:
    """An end in the past corrects a plain "it holds" of later. A start that somebody dated is another spell."""
    if holding := Fact.objects.filter(slot=until.slot_id).known().holding(now).first():
        later = Assertion.objects.filter(pk__in=holding.assertion_ids, valid_from__gte=until.valid_to)
        if not later.filter(origin=Assertion.Origin.DIRECT).exclude(valid_from=F("recorded_at")).exists():
            decide(later, Assertion.Status.REJECTED)
