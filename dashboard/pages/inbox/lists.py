"""The inbox's tabs, each with what it takes to decide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect

from accounts.models import Scope
from dashboard.cache import remembered
from dashboard.page_request import Listing, PageRequest
from dashboard.pages.inbox.counts import duplicate_ids, waiting_counts
from dashboard.pages.procedures.proposals import open_proposals
from dashboard.views import page
from erase.secrets.review import holding_secrets
from facts import conflicts
from facts.doubts import questioned
from facts.models import Assertion, Fact
from memories import reflections
from memories.models import Memory, Reflection
from memories.models.episodes import MemoryQuerySet
from memories.serializers import SHOWN_STATES
from web.fields import Choice, Input

ROWS = 20
REFLECTION_ICONS = {
    Reflection.Kind.QUIET_GOAL: "list-checks",
    Reflection.Kind.UPCOMING_DATE: "clock",
    Reflection.Kind.RECURRING_PROBLEM: "triangle-alert",
    Reflection.Kind.CONTRADICTION: "git-fork",
    Reflection.Kind.SHARP_DROP: "heart-pulse",
}
Query = dict[str, Any]


@dataclass(frozen=True)
class Claim:
    assertion: Assertion
    # None where its memory has moved out of the member's sight.
    source: Memory | None
    opposed: Fact | None = None


def _conflicts(visit: PageRequest, query: Query) -> dict[str, Any]:
    listing, sources = _statements(visit, conflicts.open_conflicts(visit.scope_ids))
    both = zip(listing.rows, sources, conflicts.opposed_facts(listing.rows), strict=True)
    # Each customer's sub-scope rightly has a "user" of its own.
    top_level = Scope.objects.filter(pk__in=visit.scope_ids, parent=None).values_list("pk", flat=True)
    disagreements = remembered(visit, lambda: conflicts.disagreements(list(top_level), ROWS + 1), "disagreements")
    doubts = questioned([fact for group in disagreements[:ROWS] for fact in group])
    return {
        "listing": listing,
        "claims": [Claim(*each) for each in both],
        "disagreements": [[(fact, doubts.get(fact.pk)) for fact in group] for group in disagreements[:ROWS]],
        "more_disagreements": len(disagreements) > ROWS,
    }


def _doubtful(visit: PageRequest, query: Query) -> dict[str, Any]:
    listing, sources = _statements(visit, conflicts.held_for_review(visit.scope_ids))
    return {"listing": listing, "claims": [Claim(*each) for each in zip(listing.rows, sources, strict=True)]}


def _statements(visit: PageRequest, rows: QuerySet[Assertion]) -> tuple[Listing[Assertion], list[Memory | None]]:
    listing = visit.page(rows.select_related("scope", "slot__entity", "slot__object"), ["-id"], ROWS)
    sources = _visible(visit).in_bulk([each.source_id for each in listing.rows])
    return listing, [sources.get(each.source_id) for each in listing.rows]


def _proposals(visit: PageRequest, query: Query) -> dict[str, Any]:
    return {"listing": visit.page(open_proposals(visit), ["-id"], ROWS)}


def _duplicates(visit: PageRequest, query: Query) -> dict[str, Any]:
    ids = duplicate_ids(visit)
    found = _visible(visit).live().in_bulk([id for pair in ids[:ROWS] for id in pair])
    pairs = [(found[copy], found[kept]) for copy, kept in ids[:ROWS] if copy in found and kept in found]
    return {"pairs": pairs, "more": len(ids[ROWS:])}


def _secrets(visit: PageRequest, query: Query) -> dict[str, Any]:
    return {"listing": visit.page(holding_secrets(visit.actor, visit.scope_ids).for_display(), ["-id"], ROWS)}


def _reflections(visit: PageRequest, query: Query) -> dict[str, Any]:
    rows = reflections.listed(visit.actor, visit.scopes, query["state"]).filter(scope__in=visit.scope_ids)
    listing = visit.page(rows.filter(kind=query["kind"]) if "kind" in query else rows, reflections.MOST_USEFUL_FIRST)
    cited = [source for reflection in listing.rows for source in reflection.sources.all()]
    prefetch_related_objects(cited, Prefetch("memory", Memory.objects.defer("terms", "metadata")))
    return {
        "listing": listing,
        "thoughts": [(each, REFLECTION_ICONS[Reflection.Kind(each.kind)]) for each in listing.rows],
        "open_ids": [each.uid for each in listing.rows if each.scope_id in visit.writable],
        "states": SHOWN_STATES,
        "kinds": Reflection.Kind.choices,
    }


def _visible(visit: PageRequest) -> MemoryQuerySet:
    return Memory.objects.visible_to(visit.actor).for_display()


TABS: dict[str, tuple[str, Callable[[PageRequest, Query], dict[str, Any]]]] = {
    "conflicts": ("Conflicts", _conflicts),
    "doubtful": ("Doubtful facts", _doubtful),
    "proposals": ("Proposals", _proposals),
    "duplicates": ("Duplicates", _duplicates),
    "reflections": ("Reflections", _reflections),
    "secrets": ("Secrets", _secrets),
}


class InboxQuery(Input):
    tab = Choice(list(TABS), required=False)
    state = Choice(SHOWN_STATES, default="waiting")
    kind = Choice(Reflection.Kind.values, required=False)


@page
def inbox(visit: PageRequest) -> HttpResponse:
    query, counts = visit.query(InboxQuery), waiting_counts(visit)
    first_waiting = next((name for name in TABS if counts[name]), None)
    tab = query.get("tab", "conflicts")
    # The tab goes into the address, so that an open page never changes tabs by itself.
    if "tab" not in query and first_waiting not in (None, tab) and "Live-Refresh" not in visit.request.headers:
        return redirect(visit.here(tab=first_waiting))
    return visit.render(
        "inbox/inbox.html",
        tab=tab,
        tab_template=f"dashboard/inbox/{tab}.html",
        tabs=[(name, label, counts[name]) for name, (label, _) in TABS.items()],
        total=sum(counts.values()),
        first_waiting=first_waiting,
        query=query,
        **TABS[tab][1](visit, query),
    )
