"""The pages of single sign-on and the second factor. They work before a team's requirements are met."""

import math
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from allauth.mfa.totp.internal.auth import generate_totp_secret
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from requests import RequestException

from accounts.throttling import TooManyTries
from core import encryption
from core.decorators import allowing
from core.errors import Invalid, Problem
from sso import identities, login, requirements, second_factor
from sso.models import Provider
from sso.oidc import MALFORMED, ProviderDown, SignatureChecker, require_protected

View = Callable[..., HttpResponse]

NEW_SECRET = "sso.new_secret"


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=20,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": True}),
    )


def _page(*methods: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def refusing(request: HttpRequest, **path: Any) -> HttpResponse:
            try:
                return view(request, **path)
            except Problem as problem:
                return render(request, "sso/refused.html", {"why": problem.message}, status=problem.status)
            except TooManyTries as refusal:
                why = f"There have been too many wrong codes. Try again in {math.ceil(refusal.wait_seconds / 60)} min."
                response = render(request, "sso/refused.html", {"why": why}, status=HTTPStatus.TOO_MANY_REQUESTS)
                response["Retry-After"] = refusal.wait_seconds
                return response

        return allowing(*methods)(sensitive_post_parameters()(never_cache(refusing)))

    return decorate


def _next(request: HttpRequest, default: str = "overview") -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    is_ours = wanted.isprintable() and url_has_allowed_host_and_scheme(wanted, request.get_host())
    return wanted if is_ours else reverse(default)


def _turned_away(request: HttpRequest) -> HttpResponse | None:
    """Changing how an account signs in takes its session, and its second factor if it has one."""
    if not isinstance(request.user, User):
        return redirect_to_login(reverse("settings"))
    step = requirements.unmet(request.session, request.user, [])
    return requirements.ask_for(request, step) if step else None


@_page("POST")
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """For somebody who is signed in, it links the provider to their account."""
    provider = get_object_or_404(Provider, slug=provider_id)
    if request.user.is_authenticated and (refusal := _turned_away(request)):
        return refusal
    client = get_adapter().get_provider(request, provider.slug)
    try:
        url = client.redirect(request, "login", _next(request), data={"user": request.user.pk}).url
        require_protected(url)
    except (RequestException, *MALFORMED) as error:
        raise ProviderDown(provider.name, error) from error
    # Browsers hold a redirect after a form to the policy's form-action, through all the hosts that a provider uses.
    response = render(request, "sso/leaving.html", {"provider": provider, "url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@_page("GET")
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    provider = get_object_or_404(Provider, slug=provider_id)
    try:
        return OAuth2CallbackView.adapter_view(SignatureChecker(request, provider.slug))(request)
    except (RequestException, *MALFORMED) as error:
        raise ProviderDown(provider.name, error) from error


@_page("POST")
def unlink(request: HttpRequest, provider_id: str) -> HttpResponse:
    if refusal := _turned_away(request):
        return refusal
    assert isinstance(request.user, User)
    provider = get_object_or_404(Provider, slug=provider_id)
    identities.unlink(request.user, provider, rescued=requirements.is_rescued(request.session))
    messages.success(request, f"{provider} is no longer linked.")
    return redirect("settings")


@_page("GET", "HEAD", "POST")
def enter_code(request: HttpRequest) -> HttpResponse:
    """The second step of signing in. A session that is older than the authenticator comes here too."""
    pending = login.pending_user(request)
    user = pending or request.user
    if not isinstance(user, User):
        return redirect_to_login(_next(request))
    form = CodeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            authenticator = second_factor.verify(user, form.cleaned_data["code"])
        except Invalid as problem:
            form.add_error("code", problem.message)
        else:
            proofs = request.session[login.PENDING]["proofs"] if pending else {}
            return login.finish(request, user, _next(request), {**proofs, requirements.AUTHENTICATOR: authenticator.pk})
    return render(request, "sso/code.html", {"form": form})


@_page("GET", "HEAD", "POST")
def manage_second_factor(request: HttpRequest) -> HttpResponse:
    if refusal := _turned_away(request):
        return refusal
    assert isinstance(request.user, User)
    form = CodeForm(request.POST if request.method == "POST" else None)
    return (_change if second_factor.authenticator_of(request.user) else _set_up)(request, request.user, form)


def _set_up(request: HttpRequest, user: User, form: CodeForm) -> HttpResponse:
    if not (secret := encryption.decrypt(request.session.get(NEW_SECRET, ""))):
        secret = generate_totp_secret()
        request.session[NEW_SECRET] = encryption.encrypt(secret)
    if form.is_valid():
        try:
            codes = second_factor.activate(user, secret, form.cleaned_data["code"])
        except Invalid as problem:
            form.add_error("code", problem.message)
        else:
            del request.session[NEW_SECRET]
            authenticator = second_factor.authenticator_of(user)
            request.session[requirements.AUTHENTICATOR] = authenticator and authenticator.pk
            return _show_codes(request, codes)
    adapter = second_factor.Adapter()
    picture = b64encode(adapter.build_totp_svg(adapter.build_totp_url(user, secret)).encode()).decode()
    return render(request, "sso/set_up.html", {"form": form, "secret": secret, "picture": picture})


def _change(request: HttpRequest, user: User, form: CodeForm) -> HttpResponse:
    rescued, wish = requirements.is_rescued(request.session), request.POST.get("do")
    if wish in ("remove", "renew") and (rescued or form.is_valid()):
        try:
            if not rescued:
                second_factor.verify(user, form.cleaned_data["code"])
        except Invalid as problem:
            form.add_error("code", problem.message)
        else:
            if wish == "renew":
                return _show_codes(request, second_factor.renew_recovery_codes(user))
            second_factor.remove(user)
            messages.success(request, "Your second factor is removed.")
            return HttpResponseRedirect(_next(request, "settings"))
    return render(request, "sso/change.html", {"form": None if rescued else form})


def _show_codes(request: HttpRequest, codes: list[str]) -> HttpResponse:
    return render(request, "sso/recovery_codes.html", {"codes": codes, "next": _next(request, "settings")})
