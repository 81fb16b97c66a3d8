"""Setting a fact or a relation directly."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts import audit
from accounts.access import Actor, open_scopes
from core.errors import Invalid
from facts.asserting import assert_directly, decide, ensure_slot
from facts.models import Assertion, Fact
from facts.models.timelines import UNKNOWN_START
from facts.statements import Statement


@dataclass(frozen=True)
class Written:
    fact: Fact
    # It only confirmed what was known: no value and no date has changed.
    confirmed: bool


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
    before = set(timeline.values_list("pk"))
    assertion = assert_directly(scope, actor.principal, statement, now)
    if assertion.valid_from == UNKNOWN_START:
        _overrule_undated(assertion, now)
    fact = timeline.get(assertion_ids__contains=[assertion.pk])
    action = "relation.set" if statement.is_relation else "fact.set"
    audit.record(actor, action, fact=fact.uid, assertion=assertion.uid)
    return Written(fact, confirmed=set(timeline.values_list("pk")) == before)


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
