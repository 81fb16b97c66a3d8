"""How much waits for a person in the chosen scopes."""

from brainkeep.dashboard.remembering import remembered
from brainkeep.dashboard.visit import Visit
from facts import conflicts
from memories import reflections
from memories.upkeep.repeats import find_repeats
from procedures.evolution import proposals
from procedures.models import Proposal


def waiting_counts(visit: Visit) -> dict[str, int]:
    """By the `tab` of the inbox that lists them."""
    return {
        "conflicts": conflicts.open_conflicts(visit.scope_ids).count(),
        "doubtful": conflicts.held_for_review(visit.scope_ids).count(),
        "proposals": proposals.read_by(visit.actor, visit.scopes).filter(state=Proposal.State.WAITING).count(),
        "duplicates": len(duplicate_ids(visit)),
        "reflections": reflections.waiting(visit.actor, visit.scope_ids).count(),
    }


def duplicate_ids(visit: Visit) -> list[tuple[int, int]]:
    return remembered(visit, lambda: find_repeats(visit.team.pk, visit.scope_ids), "duplicates")
