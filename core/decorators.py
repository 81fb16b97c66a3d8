"""View decorators that answer the wrong HTTP method with a page, since an action's address can be opened from the
history.
"""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

_View = Callable[..., Any]


def allowing(*methods: str) -> Callable[[_View], _View]:
    def decorate(view: _View) -> _View:
        @wraps(view)
        def checked(request: HttpRequest, *args: Any, **path: Any) -> HttpResponse:
            if request.method in methods:
                return view(request, *args, **path)
            response = render(request, "405.html", status=HTTPStatus.METHOD_NOT_ALLOWED)
            response["Allow"] = ", ".join(methods)
            return response

        return checked

    return decorate
