"""Signing in by password or one-time link, and setting one's own password."""

from functools import partial
from http import HTTPStatus

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

from accounts import custody
from accounts.signin import redeem_link
from accounts.throttling import forgive
from brainkeep.dashboard.membership import Visitor, signed_in
from brainkeep.dashboard.throttled import ThrottledPasswordChangeForm, ThrottledSignInForm, throttled

# A link is also the way back in for whoever forgot their password, so such a session is not asked for the old one.
CAME_BY_LINK = "came_by_link"


class SignInForm(ThrottledSignInForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "That username and password do not match."}


@method_decorator(throttled, name="post")
class SignIn(LoginView):
    form_class = SignInForm
    template_name = "dashboard/sign_in.html"
    next_page = "overview"
    redirect_authenticated_user = True


@require_safe
@never_cache
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    # Mail filters and chat apps probe links with HEAD, which must not use them up.
    if request.method == "HEAD":
        return HttpResponse()
    user = redeem_link(token)
    if user is None:
        return render(request, "dashboard/link_used.html", status=HTTPStatus.GONE)
    login(request, user)
    request.session[CAME_BY_LINK] = True
    return redirect(reverse("overview", query=request.GET))


@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
@throttled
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
        if custody.locked(user).password != password:
            return redirect("sign-in")
        user.save(update_fields=["password"])
    update_session_auth_hash(request, user)
    forgive(form.user.get_username())
    request.session.pop(CAME_BY_LINK, None)
    messages.success(request, "Your password is set.")
    return redirect("overview")
