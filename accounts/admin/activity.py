"""The audit log and jobs, which nobody can change here."""

from django.contrib import admin

from accounts.admin.base import ReadOnlyTeamAdmin, TeamFilter
from accounts.models import AuditEvent, Job
from core.text import shorten

# About two lines of a table cell. The event's own page has the rest.
SUMMARY_CHARS = 120


@admin.register(AuditEvent)
class AuditEventAdmin(ReadOnlyTeamAdmin):
    list_display = ("at", "team", "who", "action", "summary")
    # Django takes this filter's choices from `get_queryset`, so they too stay within the admin's teams.
    list_filter = (("team", TeamFilter), "action", "at")
    search_fields = ("who", "action", "key_prefix", "details")
    ordering = ("-id",)
    fields = ("at", "team", "who", "key_prefix", "action", "all_details")

    @admin.display(description="Details")
    def all_details(self, event: AuditEvent) -> str:
        return "; ".join(f"{name}: {value}" for name, value in event.details.items())

    @admin.display(description="Details")
    def summary(self, event: AuditEvent) -> str:
        return shorten(self.all_details(event), SUMMARY_CHARS)


@admin.register(Job)
class JobAdmin(ReadOnlyTeamAdmin):
    list_display = ("kind", "team", "principal", "state", "done", "created_at")
    list_filter = (("team", TeamFilter), "state")
    list_select_related = ("team", "principal")
    search_fields = ("id", "kind", "principal__name")
    ordering = ("-created_at",)
    fields = ("id", "kind", "team", "principal", "key", "state", "done", "result", "error", "created_at", "updated_at")

    @admin.display(description="Progress", ordering="progress")
    def done(self, job: Job) -> str:
        return f"{job.progress:.0%}"
