"""The overview page, with its chart of who stored how much."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Count, Max, Q
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from django.utils import timezone

from accounts.models import Principal
from dashboard.charts import Series, Tone, time_chart
from dashboard.page_request import PageRequest
from dashboard.pages.health.summary import glance
from dashboard.pages.inbox.counts import waiting_counts
from dashboard.pages.overview.feed import feed
from dashboard.pages.overview.onboarding import guide
from dashboard.pages.sleep.schedule import last_and_next
from dashboard.views import page
from facts.models import Fact
from memories.models import LIVE_STATES, Memory
from procedures.models import Procedure

DAYS = 30
LISTED_AGENTS = 8
# The busiest authors each get a colour, and the rest share one.
TONES: tuple[Tone, ...] = ("brand", "teal", "warn", "good")


@dataclass(frozen=True)
class AgentRow:
    agent: Principal
    count: int
    last_at: datetime | None


@dataclass(frozen=True)
class Activity:
    chart: dict[str, Any]
    total: int
    today: int
    agents: list[AgentRow]
    days: int = DAYS


def _activity(visit: PageRequest) -> Activity:
    today = timezone.localdate()
    days = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    since, until = (datetime.combine(day, time(), visit.team.zone) for day in (days[0], today + timedelta(days=1)))
    recent = visit.among(Memory.objects.filter(occurred_at__gte=since, occurred_at__lt=until))
    # Counted as the list of memories counts them. One that is retired still shows that its agent was at work.
    live = Count("pk", filter=Q(state__in=LIVE_STATES))
    groups = recent.values_list("author", TruncDate("occurred_at")).annotate(live=live, at=Max("created_at")).order_by()
    by_day: dict[int, Counter[date]] = {}
    stored_at: dict[int, datetime] = {}
    for author_id, day, count, latest in groups:
        by_day.setdefault(author_id, Counter())[day] = count
        stored_at[author_id] = max(latest, stored_at.get(author_id, latest))

    principals = Principal.objects.filter(team=visit.team).annotate(used_at=Max("keys__last_used_at")).in_bulk()
    authors = [author_id for author_id, counts in by_day.items() if counts.total()]
    busiest = sorted(authors, key=lambda author_id: (-by_day[author_id].total(), author_id))
    series = [
        Series(principals[author_id].name, [by_day[author_id][day] for day in days], "bars", tone)
        for author_id, tone in zip(busiest, TONES, strict=False)
    ]
    if rest := busiest[len(TONES) :]:
        series.append(Series("Others", [sum(by_day[each][day] for each in rest) for day in days], "bars", "quiet"))

    # A key's last use tells of work in any scope, so it is for those who see them all.
    sees_all = visit.actor.is_admin and not visit.scope
    agents = [
        AgentRow(
            each,
            by_day.get(each.pk, Counter()).total(),
            max(filter(None, [stored_at.get(each.pk), each.used_at if sees_all else None]), default=None),
        )
        for each in principals.values()
        if each.kind == Principal.Kind.AGENT and (each.pk in by_day or (sees_all and each.is_active))
    ]
    agents.sort(key=lambda row: -row.last_at.timestamp() if row.last_at else 0)
    total = sum(counts.total() for counts in by_day.values())
    return Activity(
        time_chart(days, series), total, sum(counts[today] for counts in by_day.values()), agents[:LISTED_AGENTS]
    )


@page
def overview(visit: PageRequest) -> HttpResponse:
    if visit.may_write and "guide" in visit.request.GET:
        return guide(visit)
    counts = {
        "memories": visit.among(Memory.objects.all()).live().count(),
        "facts": visit.among(Fact.objects.all()).current().count(),
        "procedures": visit.among(Procedure.objects.all()).filter(retired_at=None).count(),
    }
    items = feed(visit)
    if visit.may_write and not (items or visit.scope or any(counts.values())):
        return guide(visit)
    return visit.render(
        "overview/overview.html",
        counts=counts,
        waiting=sum(waiting_counts(visit).values()),
        feed=items,
        activity=_activity(visit),
        health=glance(visit),
        sleep=last_and_next(visit),
    )
