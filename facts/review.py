"""Review: deciding on an extracted statement that is in conflict, or held for review."""

from django.db import transaction

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.errors import Conflict
from core.ids import find_by_id, missing
from facts.assertions import decide
from facts.conflicts import held_for_review, open_conflicts, opposed_facts
from facts.edits import withdraw
from facts.models import Assertion, Fact


@transaction.atomic
def accept(actor: Actor, id: str, against: str | None = None) -> None:
    """Vouch for it. From then on it ranks with what was set directly, for as long as its memory says so.

    `against` is the id of the fact that the caller saw it contradict.
    """
    assertion, opposed = _waiting(actor, id, against)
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
    audit.record(actor, "fact.accept", assertion=assertion.uid)


@transaction.atomic
def reject(actor: Actor, id: str, against: str | None = None) -> None:
    """Turn it down, along with the waiting ones that say the same."""
    assertion, _ = _waiting(actor, id, against)
    waiting = open_conflicts if assertion.contested else held_for_review
    same = waiting([assertion.scope_id]).filter(
        slot=assertion.slot_id, value_digest=assertion.value_digest, ends=assertion.ends
    )
    decide(
        Assertion.objects.filter(pk__in=[assertion.pk, *same.values_list("pk", flat=True)]), Assertion.Status.REJECTED
    )
    audit.record(actor, "fact.reject", assertion=assertion.uid)


def _waiting(actor: Actor, id: str, against: str | None) -> tuple[Assertion, Fact | None]:
    """With its scope locked, and with the fact that it contradicts, if any."""
    visible, gone = Assertion.objects.visible_to(actor).backed().select_related("scope"), missing(id, "statement")
    scope = find_by_id(visible, id, gone).scope
    actor.require(Level.WRITE, scope)
    open_scopes([scope])
    # Another writer may have decided while we waited for the lock.
    assertion = find_by_id(visible, id, gone)
    if not assertion.contested and assertion.status != Assertion.Status.DOUBTFUL:
        raise Conflict(f"This statement waits for no decision: it is {assertion.status}.", code="already_decided")
    opposed = next(iter(opposed_facts(list(open_conflicts([scope.pk]).filter(pk=assertion.pk)))), None)
    if (assertion.contested and not opposed) or (against and not (opposed and str(opposed.uid) == against)):
        why = "The value on record has been replaced or ended meanwhile, so nothing was decided. Look at it again."
        raise Conflict(why, code="fact_changed")
    return assertion, opposed
