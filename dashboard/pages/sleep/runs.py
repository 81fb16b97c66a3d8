"""Sleep's reports, starting one, and watching it."""

from datetime import timedelta

from django.db.models import Count, Min, Q
from django.http import HttpResponse
from django.utils import timezone

from accounts.jobs import OPEN_STATES
from accounts.models import Job
from dashboard.page_request import PageRequest
from dashboard.pages.sleep.schedule import REPORTED, in_words, last_and_next
from dashboard.views import ActionResult, action, page
from facts import consolidation
from memories.models import Unconsolidated
from sleep.models import SleepRun
from sleep.serializers import ReadAgainRequest, SleepRequest
from sleep.tasks import SLEEP_JOB, start_sleep
from web.fields import Choice, Input

SHOWS = {"eventful": "Did something", "problems": "Had a problem", "all": "All reports"}
_SHOWN = {
    "eventful": Q(counts__has_any_keys=REPORTED) | ~Q(notes=[]) | Q(finished_at=None),
    "problems": Q(counts__has_key="failed") | ~Q(notes=[]),
    "all": Q(),
}
REPORT_ROWS = 25
BACKLOG_ROWS = 8
PREVIEW_ROWS = 200
JOB_SHOWN_FOR = timedelta(hours=1)
STALLED_AFTER = timedelta(minutes=1)


class ReportsQuery(Input):
    show = Choice(list(SHOWS), default="eventful")


@page
def reports(visit: PageRequest) -> HttpResponse:
    show, now = visit.query(ReportsQuery)["show"], timezone.now()
    runs = SleepRun.objects.filter(_SHOWN[show], team=visit.team, scope__in=visit.scope_ids).select_related("scope")
    listing = visit.page(runs, ["-started_at", "-id"], REPORT_ROWS)
    waiting = Unconsolidated.objects.filter(scope__in=visit.scope_ids).values("scope", "scope__name")
    own = Job.objects.filter(principal=visit.actor.principal, kind=SLEEP_JOB, updated_at__gt=now - JOB_SHOWN_FOR)
    job = own.order_by("created_at").last()
    return visit.render(
        "sleep/sleep.html",
        sleeps=last_and_next(visit),
        backlogs=waiting.annotate(count=Count("*"), oldest=Min("since")).order_by("-count", "scope")[:BACKLOG_ROWS],
        shows=SHOWS,
        show=show,
        listing=listing,
        reports=[(run, in_words(run.counts)) for run in listing.rows],
        may_start=may_start(visit),
        job=job,
        job_in_words=in_words(job.result or {}) if job else "",
        is_busy=job and job.state in OPEN_STATES,
        is_stalled=job and now - (job.created_at if job.state == Job.State.QUEUED else job.updated_at) > STALLED_AFTER,
    )


@page
def preview(visit: PageRequest) -> HttpResponse:
    name = visit.actor.one_scope_name(visit.scope)
    found = [each for id in visit.actor.scopes_to_read([name]) for each in consolidation.previewed_statements(id)]
    return visit.render(
        "sleep/preview.html", name=name, statements=found[:PREVIEW_ROWS], more=len(found[PREVIEW_ROWS:])
    )


@action
def start(visit: PageRequest) -> ActionResult:
    asked = visit.form(SleepRequest)
    start_sleep(visit.actor, asked.get("scope"), dry_run=asked["dry_run"])
    return ActionResult("The dry run has started." if asked["dry_run"] else "Sleep has started.")


@action
def read_again(visit: PageRequest) -> ActionResult:
    name = visit.actor.one_scope_name(visit.form(ReadAgainRequest).get("scope"))
    count = consolidation.read_scope_again(visit.actor, name)
    return ActionResult(f"Sleep will read {count:,} {'memory' if count == 1 else 'memories'} of {name} again.")


def may_start(visit: PageRequest) -> bool:
    return not visit.writable.isdisjoint(visit.scope_ids)
