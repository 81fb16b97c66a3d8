"""The list of procedures, with how each is doing."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet
from django.http import HttpResponse

from core import limits
from dashboard.page_request import Listing, PageRequest
from dashboard.views import page
from procedures import runs
from procedures.models import Procedure, Proposal, Version
from procedures.search import search_procedures
from web.fields import Choice, Input, Text


class ProcedureListFilters(Input):
    q = Text(limits.QUERY_CHARS, default="", allow_blank=True)
    tag = Text(limits.TAG_CHARS, default="", allow_blank=True)
    show = Choice(["active", "due", "retired"], default="active")


@dataclass(frozen=True)
class ProcedureRow:
    procedure: Procedure
    latest: Version
    tally: runs.Tally
    has_proposal: bool

    @property
    def runs(self) -> int:
        return self.tally.successes + self.tally.failures

    @property
    def rate(self) -> float | None:
        return self.tally.successes / self.runs if self.runs else None

    @property
    def should_evolve(self) -> bool:
        return runs.should_evolve(self.procedure, self.tally.new_failures)


def procedure_rows(procedures: Sequence[Procedure]) -> list[ProcedureRow]:
    """In the order given, and in the same number of queries however many they are."""
    versions = Version.objects.filter(procedure__in=procedures, number=F("procedure__version"))
    latest = {version.procedure_id: version for version in versions}
    waiting = Proposal.objects.filter(procedure__in=procedures, state=Proposal.State.WAITING)
    proposed, tallies = set(waiting.values_list("procedure", flat=True)), runs.tallies(procedures)
    standing = (each for each in procedures if each.pk in latest)
    return [ProcedureRow(each, latest[each.pk], tallies[each.pk], each.pk in proposed) for each in standing]


@page
def procedure_list(visit: PageRequest) -> HttpResponse:
    asked = visit.query(ProcedureListFilters)
    everything = Procedure.objects.read_by(visit.actor, visit.scopes).select_related("scope")
    failing = runs.all_new_failures().filter(procedure__in=everything.in_use()).values("procedure")
    due = failing.annotate(count=Count("pk")).filter(count__gte=runs.FAILURES_TO_EVOLVE).values("procedure")
    groups = {"active": Q(retired_at=None), "due": Q(pk__in=due), "retired": Q(retired_at__isnull=False)}
    shown = everything.filter(groups[asked["show"]])
    if asked["tag"]:
        shown = shown.filter(versions__number=F("version"), versions__tags__contains=[asked["tag"]])
    typed = asked["q"].strip()
    listing, degraded = _search(visit, shown, typed) if typed else (visit.page(shown, ["slug", "id"]), [])
    return visit.render(
        "procedures/list.html",
        asked=asked,
        listing=listing,
        rows=procedure_rows(listing.rows),
        counts=everything.aggregate(**{name: Count("pk", filter=test) for name, test in groups.items()}),
        degraded=degraded,
    )


def _search(visit: PageRequest, procedures: QuerySet[Procedure], typed: str) -> tuple[Listing[Procedure], list[str]]:
    """What an agent would find for this task, and then those whose name holds a word that is still being typed."""
    found = search_procedures(procedures, typed, limits.RECALL_RESULTS)
    is_named = Q(slug__icontains=typed) | Q(versions__title__icontains=typed)
    named = procedures.filter(is_named, versions__number=F("version")).order_by("slug", "id")[: limits.RECALL_RESULTS]
    return visit.page_of_ranked(list(dict.fromkeys([*found.procedures, *named]))), found.degraded
