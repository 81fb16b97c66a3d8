from django.http import HttpResponse

from brainkeep.dashboard.pages.health.glance import glance
from brainkeep.dashboard.pages.inbox.counts import waiting_counts
from brainkeep.dashboard.pages.overview.activity import activity
from brainkeep.dashboard.pages.overview.connecting import guide
from brainkeep.dashboard.pages.overview.feed import feed
from brainkeep.dashboard.pages.sleep.schedule import last_and_next
from brainkeep.dashboard.views import page
from brainkeep.dashboard.visit import Visit
from facts.models import Fact
from memories.models import Memory
from procedures.models import Procedure


@page
def overview(visit: Visit) -> HttpResponse:
    if visit.may_write and "guide" in visit.request.GET:
        return guide(visit)
    counts = {
        "memories": visit.among(Memory.objects.all()).live().count(),
        "facts": visit.among(Fact.objects.all()).current().count(),
        "procedures": visit.among(Procedure.objects.all()).filter(retired_at=None).count(),
    }
    happenings = feed(visit)
    if visit.may_write and not (happenings or visit.scope or any(counts.values())):
        return guide(visit)
    return visit.render(
        "overview/overview.html",
        counts=counts,
        waiting=sum(waiting_counts(visit).values()),
        feed=happenings,
        activity=activity(visit),
        health=glance(visit),
        sleep=last_and_next(visit),
    )
