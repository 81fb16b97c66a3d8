"""Signing in by password or one-time link, setting one's own password, and the page for whoever has tried too
often.
"""

import math
from collections.abc import Callable
from functools import partial, wraps
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from accounts import takeover
from accounts.signin import FROM_SERVER, find_link, redeem_link
from accounts.throttling import TooManyTries, password_try, remember_owner
from dashboard.membership import Visitor, signed_in
from sso import login, requirements
from sso.models import Provider

View = Callable[..., Any]

# A link is also the way back in for whoever forgot their password, so such a session is not asked for the old one.
CAME_BY_LINK = "came_by_link"


class ThrottledSignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        # With a field missing, Django checks no password and raises nothing, which must not pass for a success.
        if self.errors:
            return self.cleaned_data
        assert self.request
        with password_try(self.request, self.cleaned_data["username"]):
            return super().clean()


class ThrottledPasswordChangeForm(PasswordChangeForm):
    def __init__(self, request: HttpRequest, user: User, data: Any) -> None:
        super().__init__(user, data)
        self.request = request

    def clean_old_password(self) -> str:
        with password_try(self.request, self.user.get_username()):
            return super().clean_old_password()


def _throttled(view: View) -> View:
    @wraps(view)
    def answering(request: HttpRequest, *args: Any, **path: Any) -> HttpResponseBase:
        try:
            return view(request, *args, **path)
        except TooManyTries as refusal:
            context = {"minutes": math.ceil(refusal.wait_seconds / 60)}
            response = render(request, "429.html", context, status=HTTPStatus.TOO_MANY_REQUESTS)
            response["Retry-After"] = refusal.wait_seconds
            return response

    return answering


class SignInForm(ThrottledSignInForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "That username and password do not match."}


@method_decorator(_throttled, name="post")
class SignInView(LoginView):
    form_class = SignInForm
    template_name = "dashboard/sign_in.html"
    next_page = "overview"
    redirect_authenticated_user = True

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return login.begin(self.request, form.get_user(), self.get_success_url(), {})

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, providers=Provider.objects.all())


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    link = find_link(token)
    # Mail filters and chat apps fetch links, so only the page's button uses one up.
    if link and request.method != "POST":
        return render(request, "dashboard/sign_in_link.html", {"username": link.user.username})
    if not (link and redeem_link(link)):
        return render(request, "dashboard/link_used.html", status=HTTPStatus.GONE)
    rescue = requirements.proof_of_rescue() if token.startswith(FROM_SERVER) else {}
    return login.begin(request, link.user, reverse("overview", query=request.GET), {CAME_BY_LINK: True, **rescue})


@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
@_throttled
def set_password(request: HttpRequest, visitor: Visitor) -> HttpResponse:
    asks_for_old = visitor.user.has_usable_password() and not request.session.get(CAME_BY_LINK)
    form_class = partial(ThrottledPasswordChangeForm, request) if asks_for_old else SetPasswordForm
    form = form_class(visitor.user, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "dashboard/password.html", {"visitor": visitor, "form": form})
    password = visitor.user.password
    user = form.save(commit=False)
    with transaction.atomic():
        # A request that was under way when its session ended must not open the account again.
        if takeover.locked(user).password != password:
            return redirect("sign-in")
        user.save(update_fields=["password"])
    update_session_auth_hash(request, user)
    request.session.pop(CAME_BY_LINK, None)
    messages.success(request, "Your password is set.")
    return remember_owner(request, redirect("overview"), user)
