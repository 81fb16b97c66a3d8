"""Scopes, and the grants that open them to others."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from accounts import scope_names
from accounts.admin.base import TeamAdmin, TeamFilter, admin_link, check_distinct
from accounts.models import Grant, Scope, Team
from accounts.models.teams import validate_name


class NewScopeForm(forms.ModelForm[Scope]):
    name = forms.CharField(validators=[validate_name], help_text="A bare name, such as ops. It cannot be changed.")

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if name in (scope_names.SHARED, "."):
            raise forms.ValidationError(f"'{name}' already has a meaning in every team. Choose another name.")
        return name

    def clean(self) -> None:
        super().clean()
        team, name = self.cleaned_data.get("team"), self.cleaned_data.get("name")
        if team and name:
            check_distinct(self, "name", team.scopes.filter(parent=None), name)


class ScopeAdmin(TeamAdmin):
    """erase/admin.py registers this, since a retention period must be checked against the memories."""

    list_display = ("name", "team", "kind", "description", "last_write_at")
    list_filter = (("team", TeamFilter), "kind")
    search_fields = ("name", "description")
    # Thousands of sub-scopes must not bury the few that people look for.
    ordering = (F("parent").asc(nulls_first=True), "name", "pk")
    autocomplete_fields = ("team",)
    add_form = NewScopeForm
    add_fields = ("team", "name", "description")
    fields = (
        *("team", "name", "kind", "owner", "description", "retention_days", "sub_scope_retention_days"),
        *("access", "last_write_at", "created_at"),
    )
    readonly_fields = ("team", "name", "kind", "owner", "access", "last_write_at", "created_at")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        has_sub_scopes = obj is not None and obj.kind == Scope.Kind.OWN
        return [
            name for name in super().get_fields(request, obj) if has_sub_scopes or name != "sub_scope_retention_days"
        ]

    def create(self, request: HttpRequest, form: forms.ModelForm[Scope]) -> Scope:
        scope = Scope.objects.create(kind=Scope.Kind.NAMED, **form.cleaned_data)
        self.record(request, scope, "create")
        return scope

    @admin.display(description="Access")
    def access(self, scope: Scope) -> str:
        grants = admin_link("Grants on this scope", "grant_changelist", scope__id__exact=scope.pk)
        return format_html("{} · {}", grants, admin_link("New grant", "grant_add", scope=scope.pk))


class NewGrantForm(forms.ModelForm[Grant]):
    def clean(self) -> None:
        super().clean()
        principal, scope = self.cleaned_data.get("principal"), self.cleaned_data.get("scope")
        if principal and scope and principal.team_id != scope.team_id:
            self.add_error("scope", f"Choose a scope of {principal.team}: no grant crosses teams.")
        elif scope and self.cleaned_data.get("sub_scopes") and scope.kind != Scope.Kind.OWN:
            self.add_error("sub_scopes", "Only an agent's or member's own scope has sub-scopes.")


@admin.register(Grant)
class GrantAdmin(TeamAdmin):
    team_path = "scope__team"
    list_display = ("principal", "level", "target", "team_name", "created_at")
    list_filter = (("scope__team", TeamFilter), "level")
    list_select_related = ("principal", "scope__team")
    search_fields = ("principal__name", "scope__name")
    ordering = ("-pk",)
    autocomplete_fields = ("principal", "scope")
    add_form = NewGrantForm
    add_fields = ("principal", "scope", "sub_scopes", "level")
    fields = (*add_fields, "created_at")
    readonly_fields = ("principal", "scope", "sub_scopes", "created_at")

    @admin.display(description="Scope", ordering="scope__name")
    def target(self, grant: Grant) -> str:
        return grant.target

    def team_of(self, obj: Grant) -> Team:
        return obj.scope.team

    def audit_details(self, obj: Grant) -> dict[str, Any]:
        return {"to": obj.principal.handle, "scope": obj.target, "level": obj.get_level_display()}

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def create(self, request: HttpRequest, form: forms.ModelForm[Grant]) -> Grant:
        grant = Grant.objects.create(**form.cleaned_data)
        self.record(request, grant, "create")
        return grant

    def delete_model(self, request: HttpRequest, obj: Grant) -> None:
        self.record(request, obj, "delete")
        obj.delete()

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Grant]) -> None:
        for grant in queryset:
            self.delete_model(request, grant)
