"""Teams and their agents."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
from django.utils.html import format_html_join
from django_q.tasks import async_task

from accounts import events, storage, teams
from accounts.admin.base import ReadOnlyTeamAdmin, TeamAdmin, TeamFilter, admin_link, check_distinct, who
from accounts.admin_site import is_server_admin
from accounts.models import Agent, Principal, Team
from accounts.models.teams import DELETED


class NewTeamForm(forms.ModelForm[Team]):
    def clean(self) -> None:
        super().clean()
        if name := self.cleaned_data.get("name"):
            check_distinct(self, "name", Team.objects.all(), name)


@admin.register(Team)
class TeamModelAdmin(TeamAdmin):
    team_path = "pk"
    list_select_related = ()
    list_display = ("name", "time_zone", "storage_cap_mb", "created_at")
    search_fields = ("name",)
    add_form = NewTeamForm
    add_fields = ("name", "time_zone")
    fields = (
        "name",
        "time_zone",
        "llm_extraction",
        "llm_instructions",
        "allows_oauth",
        "storage_cap_mb",
        "storage_used",
        "created_at",
    )
    readonly_fields = ("name", "storage_used", "created_at")
    actions = ("switch_off",)

    def team_of(self, obj: Team) -> Team:
        return obj

    def has_add_permission(self, request: HttpRequest) -> bool:
        return is_server_admin(request)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        fields = super().get_readonly_fields(request, obj)
        return fields if is_server_admin(request) else (*fields, "storage_cap_mb")

    @admin.display(description="Storage used")
    def storage_used(self, team: Team) -> str:
        return filesizeformat(storage.used_bytes(team))

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm[Any], change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "storage_cap_mb" in form.changed_data and form.initial["storage_cap_mb"] is None:
            storage.recount(obj)
            # Once more, for what is written before the cap is committed.
            async_task("accounts.tasks.recount_storage")

    def create(self, request: HttpRequest, form: forms.ModelForm[Team]) -> Team:
        return teams.ensure_team(by=who(request, None), **form.cleaned_data)

    def record(self, request: HttpRequest, obj: Any, verb: str, **details: Any) -> None:
        # The audit log holds no content.
        if "llm_instructions" in details:
            details["llm_instructions"] = bool(details["llm_instructions"])
        super().record(request, obj, verb, **details)

    @admin.action(description="Switch off all agents and members of the selected teams", permissions=["add"])
    @transaction.atomic
    def switch_off(self, request: HttpRequest, chosen: QuerySet[Team]) -> None:
        for team in chosen:
            active = team.principals.filter(is_active=True)
            self.record(request, team, "switch_off", switched_off=[principal.handle for principal in active])
            events.access_changed(active.values_list("team", flat=True))
            active.update(is_active=False)
        self.message_user(request, "Switched off. Memories stay, and each agent and member can be switched on again.")


class PrincipalAdmin(TeamAdmin):
    """What the pages of agents and of members share."""

    search_fields = ("name", "description")
    ordering = ("name", "pk")

    @admin.display(description="Access")
    def access(self, principal: Principal) -> str:
        links = [
            admin_link("Keys", "key_changelist", principal__id__exact=principal.pk),
            admin_link("New key", "key_add", principal=principal.pk),
            admin_link("Grants", "grant_changelist", principal__id__exact=principal.pk),
            admin_link("New grant", "grant_add", principal=principal.pk),
            admin_link("Own scopes", "scope_changelist", owner__id__exact=principal.pk),
        ]
        return format_html_join(" · ", "{}", ((link,) for link in links))


class NewAgentForm(forms.ModelForm[Agent]):
    def clean(self) -> None:
        super().clean()
        team, name = self.cleaned_data.get("team"), self.cleaned_data.get("name")
        if team and name and Agent.objects.filter(team=team, name=name).exists():
            self.add_error("name", "This team already has an agent of that name.")
        elif team and name:
            check_distinct(self, "name", Agent.objects.filter(team=team), name)


@admin.register(Agent)
class AgentAdmin(PrincipalAdmin):
    list_display = ("name", "team", "description", "scope_required", "is_active")
    list_filter = (("team", TeamFilter), "is_active")
    autocomplete_fields = ("team",)
    add_form = NewAgentForm
    add_fields = ("team", "name", "description", "scope_required")
    fields = ("team", "name", "description", "scope_required", "is_active", "access", "created_at")
    readonly_fields = ("team", "name", "access", "created_at")

    def create(self, request: HttpRequest, form: forms.ModelForm[Agent]) -> Agent:
        return teams.ensure_agent(by=who(request, form.cleaned_data["team"]), **form.cleaned_data)


@admin.register(Principal)
class PrincipalLookupAdmin(ReadOnlyTeamAdmin):
    """Not in the menu. It feeds the autocomplete of keys and grants, which belong to agents and members alike."""

    search_fields = ("name", "team__name", "=kind")
    ordering = ("kind", "name", "pk")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).exclude(DELETED)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {}

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return super().get_search_results(request, queryset, search_term.replace(":", " "))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        principal = self.get_object(request, object_id)
        if principal is None:
            return super().change_view(request, object_id, *args, **kwargs)
        return redirect(f"admin:accounts_{principal.kind}_change", principal.pk)
