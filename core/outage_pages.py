"""What a browser gets during an outage: a 503 that says so, and blames neither the server nor the visitor."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

from core.errors import Unavailable
from core.outages import as_outage


class OutagePages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _page(outage) if (outage := as_outage(exception)) else None


def bad_request(request: HttpRequest, exception: BaseException) -> HttpResponse:
    """Django takes any failure to save a session for a sign-out in another tab, and that for a bad request."""
    cause: BaseException | None = exception
    while cause:
        if outage := as_outage(cause):
            return _page(outage)
        cause = cause.__context__
    return defaults.bad_request(request, exception)  # type: ignore[arg-type]


def _page(outage: Unavailable) -> HttpResponse:
    # Without the request, whose user would be looked up in the database.
    page = render_to_string("503.html", {"why": outage.message})
    return HttpResponse(page, status=HTTPStatus.SERVICE_UNAVAILABLE, headers=outage.headers)
