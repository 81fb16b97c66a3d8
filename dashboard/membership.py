"""Team selection: which of a person's teams the dashboard shows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRefresh

from accounts.models import Member, Role, Team
from accounts.teams import add_member
from core.decorators import allowing
from core.errors import Problem
from core.logs import context
from sso import requirements

CHOSEN_TEAM = "team"

View = Callable[..., HttpResponse]


@dataclass(frozen=True)
class Visitor:
    """A signed-in person. Templates know it as `visitor`."""

    user: User
    memberships: list[Member]
    member: Member | None
    joinable_teams: list[Team]

    @property
    def may_administer(self) -> bool:
        return self.user.is_superuser or any(member.role == Role.ADMIN for member in self.memberships)


def signed_in(view: View) -> View:
    """The view receives a Visitor, made afresh each time, so that access ends the moment that it is taken away.

    `visitor.member` has met their team's sign-in requirements. The other memberships are only for choosing from.
    """

    @login_required
    def with_visitor(request: HttpRequest, **path: Any) -> HttpResponse:
        visitor = _visitor(request)
        team_ids = [visitor.member.team_id] if visitor.member else []
        if step := requirements.unmet(request.session, visitor.user, team_ids):
            return requirements.ask_for(request, step, came_from(request) or "/")
        return view(request, visitor, **path)

    @wraps(view)
    @never_cache
    def guarded(request: HttpRequest, **path: Any) -> HttpResponse:
        # htmx would follow a redirect, and put the sign-in page in the middle of this one.
        if "HX-Request" in request.headers and not request.user.is_authenticated:
            return HttpResponseClientRefresh()
        # Signing in ends with a GET, which an action's address would not take.
        if request.method == "POST" and not request.user.is_authenticated:
            return redirect_to_login(came_from(request) or "/")
        return with_visitor(request, **path)

    return guarded


def came_from(request: HttpRequest) -> str:
    """The page that sent a form, if it is one of ours."""
    back = request.headers.get("Referer", "")
    return back if url_has_allowed_host_and_scheme(back, request.get_host()) else ""


def _visitor(request: HttpRequest) -> Visitor:
    user = request.user
    assert isinstance(user, User)
    memberships = list(Member.objects.filter(user=user, is_active=True).select_related("team").order_by("pk"))
    joinable = list(Team.objects.exclude(principals__user=user)) if user.is_superuser else []
    member = _chosen(request, memberships)
    context.note(user=user.pk, team=member.team_id if member else None)
    return Visitor(user, memberships, member, joinable)


def _chosen(request: HttpRequest, memberships: list[Member]) -> Member | None:
    """The address names the team, so that a shared link and a second tab each keep theirs. Else the last one seen."""
    by_team = {str(member.team_id): member for member in memberships}
    last = request.session.get(CHOSEN_TEAM)
    if (named := request.GET.get("team")) is None:
        return by_team.get(str(last)) or next(iter(memberships), None)
    if member := by_team.get(named):
        if member.team_id != last and "HX-Request" not in request.headers:
            request.session[CHOSEN_TEAM] = member.team_id
        return member
    if memberships:
        raise Http404
    return None


@allowing("POST")
@signed_in
def join_team(request: HttpRequest, visitor: Visitor, team_id: int) -> HttpResponse:
    """Even a server admin reads a team's memories only as a member, which the team's audit log then shows."""
    if not visitor.user.is_superuser:
        raise PermissionDenied("Only a server admin can join a team uninvited. Ask one of the team's admins.")
    team = get_object_or_404(Team, pk=team_id)
    if team in visitor.joinable_teams:
        try:
            add_member(team, visitor.user, Role.ADMIN, by=f"server-admin:{visitor.user.username}")
        except Problem as problem:
            messages.error(request, problem.message)
        else:
            messages.success(request, f"You joined {team} as an admin.")
    request.session[CHOSEN_TEAM] = team.pk
    return redirect("overview")
