"""How much waits for a person in the chosen scopes."""

from brainkeep.dashboard.pages.procedures.proposals import open_proposals
from brainkeep.dashboard.remembering import remembered
from brainkeep.dashboard.visit import Visit
from facts import conflicts
from memories import reflections
from memories.upkeep.repeats import find_repeats


def waiting_counts(visit: Visit) -> dict[str, int]:
    """By the `tab` of the inbox that lists them."""
    return {
        "conflicts": conflicts.open_conflicts(visit.scope_ids).count(),
        "doubtful": conflicts.held_for_review(visit.scope_ids).count(),
        "proposals": open_proposals(visit).count(),
        "duplicates": len(duplicate_ids(visit)),
        "reflections": reflections.waiting(visit.actor, visit.scope_ids).count(),
    }


def duplicate_ids(visit: Visit) -> list[tuple[int, int]]:
    return remembered(visit, lambda: find_repeats(visit.team.pk, visit.scope_ids), "duplicates")
