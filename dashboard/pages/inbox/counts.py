"""Inbox counts: how much waits for a person in the chosen scopes."""

from django.core.cache import cache
from django.http import HttpResponse, JsonResponse

from core.text import digest
from dashboard.cache import KEPT_SECONDS, remembered
from dashboard.page_request import PageRequest
from dashboard.pages.procedures.proposals import open_proposals
from dashboard.views import page
from erase.secrets.review import holding_secrets
from facts import conflicts
from memories import reflections
from memories.upkeep.duplicates import find_repeats


def waiting_counts(visit: PageRequest) -> dict[str, int]:
    """By the `tab` of the inbox that lists them."""
    counts = {
        "conflicts": conflicts.open_conflicts(visit.scope_ids).count(),
        "doubtful": conflicts.held_for_review(visit.scope_ids).count(),
        "proposals": open_proposals(visit).count(),
        "duplicates": len(duplicate_ids(visit)),
        "reflections": reflections.waiting(visit.actor, visit.scope_ids).count(),
        "secrets": holding_secrets(visit.actor, visit.scope_ids).count(),
    }
    cache.set(_total_key(visit), sum(counts.values()), KEPT_SECONDS)
    return counts


@page
def total(visit: PageRequest) -> HttpResponse:
    """For the sidebar, which asks after the page. Any recent count will do, and the inbox leaves a fresh one."""
    kept = cache.get(_total_key(visit))
    return JsonResponse({"waiting": sum(waiting_counts(visit).values()) if kept is None else kept})


def _total_key(visit: PageRequest) -> str:
    return digest("waiting", str(visit.actor.principal.pk), str(sorted(visit.scope_ids)))


def duplicate_ids(visit: PageRequest) -> list[tuple[int, int]]:
    return remembered(visit, lambda: find_repeats(visit.team.pk, visit.scope_ids), "duplicates")
