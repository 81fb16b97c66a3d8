"""What a session has proved, and whether that is enough for a team. It is judged anew for each request."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.contrib.auth.models import User
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from accounts.models import Member, Role
from sso.models import Identity, Provider, Requirement
from sso.second_factor import authenticator_of

# In the session. A proof names its row, and so ends when the authenticator or the identity is removed.
AUTHENTICATOR, IDENTITY_UNTIL, RESCUED_UNTIL = "sso.authenticator", "sso.identity.{}", "sso.rescued"
# How soon somebody whom the provider has shut out loses a team that requires it.
SIGN_ON_COUNTS_FOR = timedelta(days=1)
RESCUE_LASTS = timedelta(hours=1)


@dataclass(frozen=True)
class Unmet:
    """The next step: signing in with a provider, or else the second factor."""

    provider: Provider | None
    is_set_up: bool


def proof_of_identity(identity: Identity) -> dict[str, Any]:
    return {IDENTITY_UNTIL.format(identity.pk): time.time() + SIGN_ON_COUNTS_FOR.total_seconds()}


def proof_of_rescue() -> dict[str, Any]:
    """For a link that was printed on the server, which passes every requirement."""
    return {RESCUED_UNTIL: time.time() + RESCUE_LASTS.total_seconds()}


def is_rescued(session: SessionBase) -> bool:
    return session.get(RESCUED_UNTIL, 0) > time.time()


def unproved(session: SessionBase, user: User, providers: Iterable[Provider], second_factor: bool) -> Unmet | None:
    """Whoever has a second factor must use it, whether or not a team requires one."""
    authenticator = authenticator_of(user)
    if authenticator and session.get(AUTHENTICATOR) != authenticator.pk:
        return Unmet(None, is_set_up=True)
    for provider in providers:
        identity = provider.identities.filter(user=user).first()
        if identity is None or session.get(IDENTITY_UNTIL.format(identity.pk), 0) <= time.time():
            return Unmet(provider, is_set_up=identity is not None)
    return Unmet(None, is_set_up=False) if second_factor and not authenticator else None


def unmet(session: SessionBase, user: User, team_ids: Iterable[int], *, second_factor: bool = False) -> Unmet | None:
    if is_rescued(session):
        return None
    required = list(Requirement.objects.filter(team__in=team_ids).select_related("provider"))
    providers = [each.provider for each in required if each.provider]
    return unproved(session, user, providers, second_factor or any(each.second_factor for each in required))


def ask_for(request: HttpRequest, step: Unmet, back: str = "/") -> HttpResponse:
    """The page that stands in for the one that was asked for. `back` is where to go on after a form."""
    if "HX-Request" in request.headers:
        return HttpResponseClientRefresh()
    context = {
        "step": step,
        "next": request.get_full_path() if request.method == "GET" else back,
        "memberships": Member.objects.filter(user=request.user.pk, is_active=True).select_related("team"),
    }
    response = render(request, "sso/required.html", context, status=HTTPStatus.FORBIDDEN)
    add_never_cache_headers(response)
    return response


class AdminMiddleware(MiddlewareMixin):
    """The admin leaves out the teams whose requirements are not met, so that one team cannot close it for another."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        match = request.resolver_match
        if not match or "admin" not in match.app_names or match.url_name == "logout":
            return None
        if not isinstance(user := request.user, User):
            return None
        members = Member.objects.filter(user=user, is_active=True)
        if user.is_superuser:
            # They run every team. They can always set up a second factor, but may have no account at a provider.
            anywhere = Requirement.objects.filter(second_factor=True).exists()
            step = unmet(request.session, user, members.values_list("team", flat=True), second_factor=anywhere)
        else:
            run = list(members.filter(role=Role.ADMIN).values_list("team", flat=True))
            closed = {team: step for team in run if (step := unmet(request.session, user, [team]))}
            request.closed_teams = list(closed)  # type: ignore[attr-defined]
            step = closed[run[0]] if run and len(closed) == len(run) else None
        return ask_for(request, step, "/admin/") if step else None
