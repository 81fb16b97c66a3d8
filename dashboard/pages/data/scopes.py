"""The retention page: how long each scope keeps its memories, and the erasures of late."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.utils import timezone
from rest_framework import serializers

from accounts.jobs import OPEN_STATES, visible_jobs
from accounts.models import Level, Scope
from core import limits
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, action, page
from erase import retention
from erase.serializers import RetentionChangeSerializer
from erase.tasks import ERASE_JOBS
from web.fields import Input, Text

RECENT_ERASURES = 5


class ScopeSearchQuery(Input):
    q = Text(limits.NAME_CHARS, required=False, allow_blank=True)


class ScopeNameQuery(Input):
    name = Text(limits.NAME_CHARS)


class RetentionConfirmationSerializer(RetentionChangeSerializer):
    confirmed = serializers.BooleanField(default=False)


@page
def scopes(visit: PageRequest) -> HttpResponse:
    actor, text = visit.actor, visit.query(ScopeSearchQuery).get("q", "").strip()
    found = actor.scopes().filter(name__icontains=text)
    if visit.scope:
        found = found.filter(pk__in=visit.scope_ids)
    found = found.annotate(
        days=Coalesce("retention_days", "parent__sub_scope_retention_days"),
        may_manage=Exists(actor.scopes(Level.MANAGE).filter(pk=OuterRef("pk"))),
        has_sub_scopes=Exists(Scope.objects.filter(parent=OuterRef("pk"))),
        reads_below=Exists(actor.parents_to_read().filter(pk=OuterRef("pk"))),
        manages_below=Exists(actor.parents_to_manage().filter(pk=OuterRef("pk"))),
    )
    is_recent = Q(state__in=OPEN_STATES) | Q(updated_at__gt=timezone.now() - timedelta(days=1))
    erasures = visible_jobs(actor).filter(is_recent, kind__in=ERASE_JOBS).select_related("principal")
    return visit.render(
        "data/scopes.html",
        q=text,
        listing=visit.page(found, ["name"]),
        erasures=erasures.order_by("-created_at")[:RECENT_ERASURES],
    )


@page
def retention_form(visit: PageRequest) -> HttpResponse:
    visit.actor.require_writer()
    name = visit.query(ScopeNameQuery)["name"] if "name" in visit.request.GET else ""
    return visit.render("data/retention.html", now=name and retention.read_retention(visit.actor, name))


@action
def set_retention(visit: PageRequest) -> ActionResult | HttpResponse:
    asked = visit.form(RetentionConfirmationSerializer)
    name, days = asked["scope"], asked["days"]
    effects = retention.set_retention(visit.actor, name, days, dry_run=True)
    if (effects["memories_due"] or effects["scope_created"]) and not asked["confirmed"]:
        return visit.render("data/retention_due.html", name=name, **effects)
    kept = retention.set_retention(visit.actor, name, days)["effective_days"]
    return ActionResult(
        f"{name} keeps memories " + (f"for {kept:,} day{'s' * (kept != 1)}." if kept else "with no limit.")
    )
