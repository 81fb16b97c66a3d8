"""Direct edits of facts and relations: set, end, retract and move."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from accounts import audit, storage
from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from core.errors import Conflict, Invalid
from core.ids import missing, parse_id
from core.times import format_moment
from facts.assertions import assert_directly, decide
from facts.lookup import find_fact, last_known
from facts.models import Assertion, Fact
from facts.models.timelines import UNKNOWN_START
from facts.rebuild import rebuild
from facts.slots import ensure_slot
from facts.statements import Statement
from language.masking import MASK, keep_secrets


@dataclass(frozen=True)
class WriteResult:
    fact: Fact
    # It only confirmed what was known: no value and no date has changed.
    confirmed: bool


class FactChanged(Conflict):
    code = "fact_changed"

    def __init__(self, current: Fact | None) -> None:
        super().__init__(f"This value has been {'replaced' if current else 'ended or retracted'} meanwhile.")
        self.current = current


@transaction.atomic
def set_fact(actor: Actor, statement: Statement, scope_name: str | None = None) -> WriteResult:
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
    storage.enforce_cap(actor.team)
    fact = timeline.get(assertion_ids__contains=[assertion.pk])
    action = "relation.set" if statement.is_relation else "fact.set"
    audit.record(actor, action, fact=fact.uid, assertion=assertion.uid)
    return WriteResult(fact, confirmed=set(timeline.values_list("pk")) == before)


@transaction.atomic
def edit_value(actor: Actor, id: str, value: str, *, seen: str) -> WriteResult:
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
    statement = replace(_restated(current or opened), value=value, valid_from=None)
    return set_fact(actor, statement if current else replace(statement, valid_to=None), scope.name)


def _restated(fact: Fact) -> Statement:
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
        raise Invalid.field("valid_to", "It must be later than the start.")
    if not statement.is_relation:
        raise Invalid.field("valid_to", "It has passed, so say when the value began too, or end the fact instead.")


def _overrule_undated(until: Assertion, now: datetime) -> None:
    """An end in the past corrects a plain "it holds" of later. A start that somebody dated is another spell."""
    if holding := Fact.objects.filter(slot=until.slot_id).known().holding(now).first():
        later = Assertion.objects.filter(pk__in=holding.assertion_ids, valid_from__gte=until.valid_to)
        if not later.filter(origin=Assertion.Origin.DIRECT).exclude(valid_from=F("recorded_at")).exists():
            decide(later, Assertion.Status.REJECTED)


@transaction.atomic
def retract(actor: Actor, id: str, *, is_relation: bool = False) -> None:
    """It never held, so the value before it returns."""
    fact = _for_change(actor, id, is_relation)
    withdraw(fact)
    audit.record(actor, "relation.retract" if is_relation else "fact.retract", fact=fact.uid)


def withdraw(fact: Fact) -> None:
    """Call this with the scope locked. What says the same but does not count now goes too, or it could later."""
    other_spells = Fact.objects.filter(slot=fact.slot_id, value_digest=fact.value_digest).known().exclude(pk=fact.pk)
    kept = [id for ids in other_spells.values_list("assertion_ids", flat=True) for id in ids]
    same = Assertion.objects.filter(slot=fact.slot_id, value_digest=fact.value_digest).exclude(pk__in=kept)
    # Its end would otherwise cut the value short if that is ever set again.
    its_end = same.filter(ends=True, valid_from=fact.valid_to) if fact.valid_to else same.none()
    decide(same.filter(ends=False) | its_end, Assertion.Status.RETRACTED)


@transaction.atomic
def end(actor: Actor, id: str, at: datetime | None = None, *, is_relation: bool = False) -> Fact:
    """It held until `at`, by default now, and stays in the history. Ending what had ended by then changes nothing."""
    fact = _for_change(actor, id, is_relation)
    at = at or timezone.now()
    if at <= fact.valid_from:
        why = f"It must be later than the start, {format_moment(fact.valid_from)}. Retract what never held."
        raise Invalid.field("valid_to", why)
    if fact.valid_to and fact.valid_to <= at:
        return fact
    Assertion.objects.create(
        team_id=fact.team_id,
        scope_id=fact.scope_id,
        slot_id=fact.slot_id,
        value=fact.value,
        value_digest=fact.value_digest,
        ends=True,
        valid_from=at,
        origin=Assertion.Origin.DIRECT,
        author=actor.principal,
    )
    # A confirmation of later would begin it anew.
    said = Assertion.objects.filter(pk__in=fact.assertion_ids)
    decide(said.filter(valid_from__gte=at), Assertion.Status.REJECTED)
    rebuild([fact.slot_id])
    audit.record(actor, "relation.end" if is_relation else "fact.end", fact=fact.uid)
    return find_fact(actor, id, is_relation=is_relation)


def _for_change(actor: Actor, id: str, is_relation: bool) -> Fact:
    scope = find_fact(actor, id, is_relation=is_relation).scope
    actor.require(Level.WRITE, scope)
    open_scopes([scope])
    # Another writer may have changed it while we waited for the lock.
    return find_fact(actor, id, is_relation=is_relation)


@transaction.atomic
def move_fact(actor: Actor, fact: Fact, destination: Scope) -> None:
    """It is set there with its dates, and ends here, where its history stays. It never replaces a value there."""
    actor.require(Level.WRITE, fact.scope)
    open_scopes([fact.scope, destination])
    named = f"{fact.slot.entity.name}: {fact.slot.key}"
    if (standing := Fact.objects.filter(scope=fact.scope, uid=fact.uid).current().first()) is None:
        raise Conflict(f"'{named}' has been replaced or ended meanwhile. Look at it again.", code="fact_changed")
    statement = _restated(standing)
    theirs = Fact.objects.filter(slot=ensure_slot(destination, statement)).known()
    if theirs.current().exclude(value_digest=standing.value_digest).exists():
        why = f"{destination.name} has another value for '{named}'. Edit that one, or leave this one out."
        raise Conflict(why, code="value_differs")
    # Dated back, it could be cut short by what the other scope has said and ended since.
    set_fact(actor, replace(statement, valid_from=None) if theirs.exists() else statement, destination.name)
    end(actor, str(fact.uid), is_relation=statement.is_relation)
