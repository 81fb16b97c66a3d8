from django.contrib import admin

from accounts.admin.base import ReadOnlyTeamAdmin, TeamFilter
from sleep.models import SleepRun
from sleep.stages import COUNTS


@admin.register(SleepRun)
class SleepRunAdmin(ReadOnlyTeamAdmin):
    list_display = ("started_at", "team", "scope", "trigger", "finished_at", "done")
    list_filter = (("team", TeamFilter), "trigger")
    list_select_related = ("team", "scope")
    search_fields = ("scope__name",)
    ordering = ("-id",)
    fields = ("team", "scope", "trigger", "started_at", "finished_at", "done", "remarks")

    def done(self, run: SleepRun) -> str:
        counts = (f"{name.replace('_', ' ')}: {run.counts[name]}" for name in COUNTS if run.counts.get(name))
        return ", ".join(counts) or "Nothing to do"

    def remarks(self, run: SleepRun) -> str:
        return "\n".join(run.notes) or "None"
