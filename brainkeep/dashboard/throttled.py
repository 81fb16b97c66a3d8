"""The forms that check a password, and the page for whoever has tried too often."""

import math
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render

from accounts.throttling import TooManyTries, password_try

View = Callable[..., Any]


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


def throttled(view: View) -> View:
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
