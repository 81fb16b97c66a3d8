"""Life behind a proxy that ends TLS.

uvicorn takes the scheme from X-Forwarded-Proto, and only from trusted proxies. Django's SECURE_PROXY_SSL_HEADER stays
unset, since it would believe anyone.
"""

import logging
import re
from functools import lru_cache
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponsePermanentRedirect
from django.http.request import split_domain_port
from django.http.response import HttpResponseBase

from core.policy import Handler

logger = logging.getLogger(__name__)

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
