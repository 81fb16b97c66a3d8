"""Django middleware. MIDDLEWARE in config/settings.py has the order."""

import logging
import re
from collections.abc import Callable
from functools import lru_cache
from http import HTTPStatus
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.http.request import split_domain_port
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject
from django.views import defaults

from accounts import takeover
from core import limits
from core.errors import Unavailable
from core.outages import as_outage

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponseBase]


def optional_final_slash(get_response: Handler) -> Handler:
    """API routes work with and without a final slash. A redirect would lose the body of a POST."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/api/"):
            request.path_info = request.path_info.removesuffix("/")
        return get_response(request)

    return middleware


DIRECTIVES = {
    "default-src": ["'self'"],
    "script-src": ["'self'"],
    "style-src": [
        "'self'",
        # The two style elements that force-graph adds as it loads, first empty and then filled.
        "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='",
        "'sha256-jtRRMYY2VbEXuBKbHvqM1/fPT8vazFrEooXdvwUK4y8='",
        "'sha256-9xjtvxMT1ApHlgn9ohbh2FNfvK5Tqtzy94BjfXBeMSY='",
    ],
    "img-src": ["'self'", "data:"],
    # 'self' takes in the WebSocket on the page's own host and port.
    "connect-src": ["'self'"],
    "object-src": ["'none'"],
    "base-uri": ["'none'"],
    "form-action": ["'self'"],
    "frame-ancestors": ["'none'"],
}


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if response.get("Content-Type", "").startswith("text/html"):
            response["Content-Security-Policy"] = _header(DIRECTIVES)
        return response

    return middleware


def _header(directives: dict[str, list[str]]) -> str:
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


PROBES = re.compile(r"/(healthz|readyz)/?")


def insist_on_tls(get_response: Handler) -> Handler:
    """Send plain requests for the public name to the public URL. Other names and the probes stay as they are."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if PROBES.fullmatch(request.path):
            # A load balancer asks by an address that no setting names, and the answer does not depend on it.
            request.META["HTTP_HOST"] = "localhost"
        elif settings.TLS_ORIGIN and not request.is_secure() and _names_public_host(request):
            if _was_sent_plain(request):
                return HttpResponsePermanentRedirect(
                    settings.TLS_ORIGIN + request.get_full_path(), preserve_request=True
                )
            _warn_once()
        return get_response(request)

    return middleware


def _names_public_host(request: HttpRequest) -> bool:
    return split_domain_port(request.headers.get("Host", ""))[0].strip("[]") == urlsplit(settings.TLS_ORIGIN).hostname


def _was_sent_plain(request: HttpRequest) -> bool:
    """Behind a proxy that is not trusted, or that names no scheme, a redirect would go round for ever."""
    unnamed = "" if "X-Forwarded-For" in request.headers else "http"
    return request.headers.get("X-Forwarded-Proto", unnamed) == "http"


@lru_cache(maxsize=1)
def _warn_once() -> None:
    logger.warning(
        "A request came through a proxy, and counts as plain HTTP. Have the proxy set X-Forwarded-Proto, and name its"
        " address in BRAIN_TRUSTED_PROXIES."
    )


class OutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _page(outage) if (outage := as_outage(exception)) else None


def bad_request(request: HttpRequest, exception: BaseException) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        why = f"A form may have at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MiB. Send more through the API."
        return HttpResponse(why, "text/plain", status=413)
    # Django takes any failure to save a session for a sign-out in another tab, and that for a bad request.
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


_WHY = f"Sign in first. Until then a form may have at most {limits.STRANGER_BODY_BYTES // 1024} KiB."


def small_forms_until_signed_in(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        # The API checks its key before it reads a body.
        is_form = request.method == "POST" and not request.path_info.startswith("/api/")
        is_large = is_form and int(request.META.get("CONTENT_LENGTH") or 0) > limits.STRANGER_BODY_BYTES
        if is_large and not request.user.is_authenticated:
            return HttpResponse(_WHY, "text/plain", status=413)
        return get_response(request)

    return middleware


def sign_out_after_promotion(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        def checked() -> User | AnonymousUser:
            user = get_user(request)
            if isinstance(user, User) and takeover.catch_up_with_promotion(user):
                request.session.flush()
                return AnonymousUser()
            return user

        # As lazy as Django's own, so that a request that needs no user asks for none.
        request.user = SimpleLazyObject(checked)  # type: ignore[assignment]
        return get_response(request)

    return middleware
