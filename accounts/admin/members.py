"""Members. A user may be in several teams, so a team's admin gets no hold on a user who is not wholly theirs."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, path

from accounts import invitations, signin, takeover, teams
from accounts.admin.base import TeamFilter, administered_teams, check_distinct, who
from accounts.admin.teams import PrincipalAdmin
from accounts.admin_site import is_server_admin
from accounts.models import Member, Role, Team
from accounts.models.teams import validate_name
from core.decorators import allowing


def may_issue_link(request: HttpRequest, member: Member) -> bool:
    """Whoever holds a link can be that user, in every team of theirs."""
    user = member.user
    if user is None or not member.may_act:
        return False
    if is_server_admin(request):
        return True
    if user.is_superuser or invitations.brought_own_account(user) or user.sso_identities.exists():
        return False
    return not user.memberships.exclude(team__in=administered_teams(request)).exists()


class NewMemberForm(forms.ModelForm[Member]):
    username = UsernameField(
        label="New username",
        required=False,
        max_length=150,
        validators=[validate_name],
        help_text="The next page shows a one-time sign-in link to pass on.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "user" in self.fields:
            self.fields["user"].label = "Or an existing user"
        else:
            self.fields["username"].required = True

    def clean_username(self) -> str:
        username = self.cleaned_data["username"]
        if username and User.objects.filter(username__iexact=username).exists():
            raise forms.ValidationError("That username is taken. Only a server admin can add an existing user.")
        return username

    def clean(self) -> None:
        super().clean()
        if not self.errors and bool(self.cleaned_data["username"]) == bool(self.cleaned_data.get("user")):
            raise forms.ValidationError("Give either a new username or an existing user.")
        if not self.errors:
            user, members = self.cleaned_data.get("user"), Member.objects.filter(team=self.cleaned_data["team"])
            name = user.username if user else self.cleaned_data["username"]
            check_distinct(self, "user" if user else "username", members, name)


class KeepsAnAdminForm(forms.ModelForm[Member]):
    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("role") == Role.ADMIN and self.cleaned_data.get("is_active"):
            return
        # Lock the team first, or its two last admins could demote each other at once.
        Team.objects.select_for_update(no_key=True).get(pk=self.instance.team_id)
        if not teams.has_another_admin(self.instance):
            raise forms.ValidationError("This is the team's last active admin. Make somebody else an admin first.")


class MemberAdmin(PrincipalAdmin):
    """erase/admin.py adds deleting, and registers it."""

    list_display = ("name", "team", "role", "description", "is_active")
    list_filter = (("team", TeamFilter), "role", "is_active")
    list_select_related = ("team", "user")
    autocomplete_fields = ("team", "user")
    add_form = NewMemberForm
    add_fields = ("team", "username", "user", "role", "description")
    fields = ("team", "name", "role", "description", "is_active", "access", "created_at")
    readonly_fields = ("team", "name", "access", "created_at")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [name for name in super().get_fields(request, obj) if name != "user" or is_server_admin(request)]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if obj and not is_server_admin(request):
            kwargs["form"] = KeepsAnAdminForm
        return super().get_form(request, obj, change, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(allowing("POST")(self.link_view))
        return [path("<int:pk>/sign-in-link/", view, name="accounts_member_link"), *super().get_urls()]

    def create(self, request: HttpRequest, form: forms.ModelForm[Member]) -> Member:
        given = form.cleaned_data
        user = given.get("user") or User.objects.create_user(given["username"])
        # Django hands `response_add` nothing but the row and the request.
        request.lost_password = takeover.before_widening(user)  # type: ignore[attr-defined]
        by = who(request, given["team"])
        return teams.add_member(given["team"], user, given["role"], by=by, description=given["description"])

    def response_add(self, request: HttpRequest, obj: Member, post_url_continue: str | None = None) -> HttpResponse:
        lost_password = request.lost_password  # type: ignore[attr-defined]
        if lost_password or request.POST.get("username", "").strip():
            return self._show_link(request, obj, lost_password=lost_password)
        return super().response_add(request, obj, post_url_continue)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        member = context["original"]
        context["may_issue_link"] = member and may_issue_link(request, member)
        return super().render_change_form(request, context, *args, **kwargs)

    @transaction.atomic
    def link_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if repeat := self.answer_to_repeat(request):
            return repeat
        member = self.get_object(request, str(pk))
        if member is None or member.user is None:
            raise Http404
        member.user = takeover.locked(member.user)
        if not may_issue_link(request, member):
            raise PermissionDenied("You cannot issue a sign-in link for this member. A server admin can help.")
        return self._show_link(request, member)

    def _show_link(self, request: HttpRequest, member: Member, *, lost_password: bool = False) -> HttpResponse:
        assert member.user
        link = request.build_absolute_uri(signin.issue_link(member.user))
        if not is_server_admin(request):
            takeover.note_link(member)
        self.record(request, member, "sign_in_link")
        hours = round(signin.LINK_LIFETIME.total_seconds() / 3600)
        title = f"Sign-in link for {member.name}"
        context = {"title": title, "link": link, "hours": hours, "lost_password": lost_password}
        return self.show_once(request, "link_issued.html", member, **context)
