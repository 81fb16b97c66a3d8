"""Moving a fact or a relation to another scope."""

from dataclasses import replace

from django.db import transaction

from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from core.errors import Conflict
from facts import retracting
from facts.asserting import ensure_slot
from facts.models import Fact
from facts.setting import restated, set_fact


@transaction.atomic
def move_fact(actor: Actor, fact: Fact, destination: Scope) -> None:
    """It is set there with its dates, and ends here, where its history stays. It never replaces a value there."""
    actor.require(Level.WRITE, fact.scope)
    open_scopes([fact.scope, destination])
    named = f"{fact.slot.entity.name}: {fact.slot.key}"
    if (standing := Fact.objects.filter(scope=fact.scope, uid=fact.uid).current().first()) is None:
        raise Conflict(f"'{named}' has been replaced or ended meanwhile. Look at it again.", code="fact_changed")
    statement = restated(standing)
    theirs = Fact.objects.filter(slot=ensure_slot(destination, statement)).known()
    if theirs.current().exclude(value_digest=standing.value_digest).exists():
        why = f"{destination.name} has another value for '{named}'. Edit that one, or leave this one out."
        raise Conflict(why, code="value_differs")
    # Dated back, it could be cut short by what the other scope has said and ended since.
    set_fact(actor, replace(statement, valid_from=None) if theirs.exists() else statement, destination.name)
    retracting.end(actor, str(fact.uid), is_relation=statement.is_relation)
