"""The one way from a first factor to a session. Whoever has a second factor is not signed in until they give a code."""

import time
from datetime import timedelta
from typing import Any

from django.contrib.auth import login, logout
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from accounts.throttling import remember_owner
from sso.requirements import RESCUED_UNTIL
from sso.second_factor import authenticator_of

PENDING = "sso.pending"
CODE_AWAITED_FOR = timedelta(minutes=10)


def begin(request: HttpRequest, user: User, to: str, proofs: dict[str, Any]) -> HttpResponse:
    """`proofs` go into the session once it is signed in."""
    if RESCUED_UNTIL in proofs or not authenticator_of(user):
        return finish(request, user, to, proofs)
    logout(request)
    until = time.time() + CODE_AWAITED_FOR.total_seconds()
    request.session[PENDING] = {"user": user.pk, "hash": user.get_session_auth_hash(), "until": until, "proofs": proofs}
    return HttpResponseRedirect(reverse("second-factor-code", query={"next": to}))


def pending_user(request: HttpRequest) -> User | None:
    pending = request.session.get(PENDING)
    if not pending or pending["until"] < time.time():
        return None
    user = User.objects.filter(pk=pending["user"], is_active=True).first()
    return user if user and user.get_session_auth_hash() == pending["hash"] else None


def finish(request: HttpRequest, user: User, to: str, proofs: dict[str, Any]) -> HttpResponse:
    request.session.pop(PENDING, None)
    login(request, user)
    request.session.update(proofs)
    return remember_owner(request, HttpResponseRedirect(to), user)
