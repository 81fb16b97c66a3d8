"""Deciding on an extracted statement that is in conflict, or held for review."""

from django.db import transaction

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.errors import Conflict
from core.ids import find_by_id, missing
from facts.asserting import decide
from facts.conflicts import held_for_review, open_conflicts, opposed_facts
from facts.models import Assertion
from facts.retracting import withdraw


@transaction.atomic
def accept(actor: Actor, id: str) -> None:
    """Vouch for it. From then on it ranks with what was set directly, for as long as its memory says so."""
    assertion = _waiting(actor, id)
    for opposed in opposed_facts(list(open_conflicts([assertion.scope_id]).filter(pk=assertion.pk))):
        # A permanent value that was set later would still win by its date, and both cannot be right.
        if opposed.valid_from > assertion.valid_from and opposed.value_digest != assertion.value_digest:
            withdraw(opposed)
    decide(Assertion.objects.filter(pk=assertion.pk), Assertion.Status.ACCEPTED)
    audit.record(actor, "fact.accept", assertion=assertion.uid)


@transaction.atomic
def reject(actor: Actor, id: str) -> None:
    """Turn it down, along with the waiting ones that say the same."""
    assertion = _waiting(actor, id)
    waiting = open_conflicts if assertion.contested else held_for_review
    same = waiting([assertion.scope_id]).filter(
        slot=assertion.slot_id, value_digest=assertion.value_digest, ends=assertion.ends
    )
    decide(
        Assertion.objects.filter(pk__in=[assertion.pk, *same.values_list("pk", flat=True)]), Assertion.Status.REJECTED
    )
    audit.record(actor, "fact.reject", assertion=assertion.uid)


def _waiting(actor: Actor, id: str) -> Assertion:
    visible, gone = Assertion.objects.visible_to(actor).backed().select_related("scope"), missing(id, "statement")
    scope = find_by_id(visible, id, gone).scope
    actor.require(Level.WRITE, scope)
    open_scopes([scope])
    # Another writer may have decided while we waited for the lock.
    assertion = find_by_id(visible, id, gone)
    if not assertion.contested and assertion.status != Assertion.Status.DOUBTFUL:
        raise Conflict(f"This statement waits for no decision: it is {assertion.status}.", code="already_decided")
    return assertion
