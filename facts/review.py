"""Review: deciding on an extracted statement that is in conflict, or held for review."""

from typing import Any

from django.db import transaction

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.errors import Conflict
from core.ids import find_by_id, missing
from facts.assertions import decide
from facts.conflicts import held_for_review, open_conflicts, opposed_facts
from facts.edits import withdraw
from facts.models import Assertion, Fact, ReviewDecision
from facts.rebuild import rebuild

# All that a decision can change in an assertion.
_DECIDED = ("status", "decided_at", "permanent", "category")
State = dict[str, dict[str, Any]]


@transaction.atomic
def accept(actor: Actor, id: str, against: str | None = None) -> None:
    """Vouch for it. From then on it ranks with what was set directly, for as long as its memory says so.

    `against` is the id of the fact that the caller saw it contradict.
    """
    assertion, opposed = _waiting(actor, id, against)
    before = _state(assertion)
    holding = Fact.objects.filter(slot=assertion.slot_id).known().holding(assertion.valid_from)
    row = Assertion.objects.filter(pk=assertion.pk)
    if not assertion.ends and (replaced := opposed or holding.first()):
        # The decision is about the value. What kind of fact this is stays as it was.
        row.update(
            permanent=replaced.permanent or assertion.permanent, category=replaced.category or assertion.category
        )
    # A permanent value that was set later would still win by its date, and both cannot be right.
    if opposed and opposed.valid_from > assertion.valid_from and opposed.value_digest != assertion.value_digest:
        withdraw(opposed)
    decide(row, Assertion.Status.ACCEPTED)
    _keep_changes(assertion, before)
    audit.record(actor, "fact.accept", assertion=assertion.uid)


@transaction.atomic
def reject(actor: Actor, id: str, against: str | None = None) -> None:
    """Turn it down, along with the waiting ones that say the same."""
    assertion, _ = _waiting(actor, id, against)
    before = _state(assertion)
    waiting = open_conflicts if assertion.contested else held_for_review
    same = waiting([assertion.scope_id]).filter(
        slot=assertion.slot_id, value_digest=assertion.value_digest, ends=assertion.ends
    )
    decide(
        Assertion.objects.filter(pk__in=[assertion.pk, *same.values_list("pk", flat=True)]), Assertion.Status.REJECTED
    )
    _keep_changes(assertion, before)
    audit.record(actor, "fact.reject", assertion=assertion.uid)


@transaction.atomic
def undo(actor: Actor, id: str) -> None:
    """Put back what accepting or rejecting it changed, and nothing else. It waits for a decision again."""
    assertion = _locked(actor, id)
    if (decision := ReviewDecision.objects.filter(assertion=assertion).first()) is None:
        raise Conflict("There is no decision on this statement to undo.", code="not_decided")
    # What has been erased since stays erased.
    for pk, now in _state(assertion).items():
        if changes := decision.changes.get(pk):
            if now["decided_at"] != changes["decided_at"] or now["status"] != changes["status"]:
                raise Conflict("What was decided has been changed since, so nothing was undone.", code="fact_changed")
            Assertion.objects.filter(pk=pk).update(**changes["before"])
    decision.delete()
    rebuild([assertion.slot_id])
    audit.record(actor, "fact.undo", assertion=assertion.uid)


def _state(assertion: Assertion) -> State:
    """Of every assertion in its slot, as JSON."""
    rows = Assertion.objects.filter(slot=assertion.slot_id).values("pk", *_DECIDED)
    return {str(row["pk"]): {**row, "decided_at": row["decided_at"] and row["decided_at"].isoformat()} for row in rows}


def _keep_changes(assertion: Assertion, before: State) -> None:
    changes = {
        pk: {
            "status": now["status"],
            "decided_at": now["decided_at"],
            "before": {name: before[pk][name] for name in _DECIDED if before[pk][name] != now[name]},
        }
        for pk, now in _state(assertion).items()
        if now != before[pk]
    }
    place = {"team_id": assertion.team_id, "scope_id": assertion.scope_id}
    ReviewDecision.objects.update_or_create(assertion=assertion, defaults={"changes": changes, **place})


def _locked(actor: Actor, id: str) -> Assertion:
    visible, gone = Assertion.objects.visible_to(actor).backed().select_related("scope"), missing(id, "statement")
    scope = find_by_id(visible, id, gone).scope
    actor.require(Level.WRITE, scope)
    open_scopes([scope])
    # Another writer may have decided while we waited for the lock.
    return find_by_id(visible, id, gone)


def _waiting(actor: Actor, id: str, against: str | None) -> tuple[Assertion, Fact | None]:
    """With its scope locked, and with the fact that it contradicts, if any."""
    assertion = _locked(actor, id)
    if not assertion.contested and assertion.status != Assertion.Status.DOUBTFUL:
        raise Conflict(f"This statement waits for no decision: it is {assertion.status}.", code="already_decided")
    opposed = next(iter(opposed_facts(list(open_conflicts([assertion.scope_id]).filter(pk=assertion.pk)))), None)
    if (assertion.contested and not opposed) or (against and not (opposed and str(opposed.uid) == against)):
        why = "The value on record has been replaced or ended meanwhile, so nothing was decided. Look at it again."
        raise Conflict(why, code="fact_changed")
    return assertion, opposed
