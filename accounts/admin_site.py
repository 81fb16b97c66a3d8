"""Brainkeep's admin site, in place of Django's own. Django imports this before any model, so it imports none."""

from typing import Any

from django.contrib import admin
from django.contrib.admin import apps
from django.contrib.admin.views.autocomplete import AutocompleteJsonView
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from core.decorators import allowing

# The order in which a team is set up. Whatever is not named comes last.
MENU = ("Team", "Member", "Agent", "Scope", "Grant", "Key", "AuditEvent", "Job")


def is_server_admin(request: HttpRequest) -> bool:
    return request.user.is_active and request.user.is_superuser


def choice_label(obj: Model) -> str:
    """Two teams may use the same names, so a choice says whose it is."""
    team = getattr(obj, "team", None)
    return f"{obj} ({team})" if team else str(obj)


class ServerAdminsOnly(admin.ModelAdmin[Any]):
    """Closes a table that knows nothing of teams, whatever Django permissions a user may have been given."""

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return super().get_model_perms(request) if is_server_admin(request) else {}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return is_server_admin(request) and super().has_add_permission(request)

    def get_queryset(self, request: HttpRequest) -> Any:
        if not is_server_admin(request):
            raise PermissionDenied("Only a server admin can open this page.")
        return super().get_queryset(request)


class AutocompleteView(AutocompleteJsonView):
    def serialize_result(self, obj: Model, to_field_name: str) -> dict[str, str]:
        return {**super().serialize_result(obj, to_field_name), "text": choice_label(obj)}


class Site(admin.AdminSite):
    site_header = "Brainkeep"
    site_title = "Brainkeep admin"
    index_title = "Admin"

    def has_permission(self, request: Any) -> bool:
        # One page asks this dozens of times.
        if not hasattr(request, "may_administer"):
            user = request.user
            request.may_administer = user.is_active and (
                user.is_superuser or user.memberships.filter(role="admin", is_active=True).exists()
            )
        return request.may_administer

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        admin_class = admin_class or admin.ModelAdmin
        if not getattr(admin_class, "open_to_team_admins", False):
            bases = (ServerAdminsOnly, admin_class)
            admin_class = type(admin_class.__name__, bases, {"__module__": admin_class.__module__})
        super().register(model_or_iterable, admin_class, **options)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        sections = super().get_app_list(request, app_label)
        places = {name: place for place, name in enumerate(MENU)}
        for section in sections:
            section["models"].sort(key=lambda model: places.get(model["object_name"], len(MENU)))
            if section["app_label"] == "auth":
                section["name"] = "Server"
        return sections

    def get_urls(self) -> list[Any]:
        from accounts.admin.matrix import who_can_read_what

        return [path("access/", self.admin_view(who_can_read_what), name="access"), *super().get_urls()]

    def autocomplete_view(self, request: HttpRequest) -> Any:
        return AutocompleteView.as_view(admin_site=self)(request)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not request.user.is_authenticated:
            return redirect(reverse("sign-in", query={"next": request.GET.get("next") or reverse("admin:index")}))
        if not self.has_permission(request):
            raise PermissionDenied("The admin pages are for a team's admins. One of them can change your role.")
        return redirect("admin:index")

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return allowing("POST")(super().logout)(request, extra_context)

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("password")


class AdminConfig(apps.AdminConfig):
    default_site = "accounts.admin_site.Site"
