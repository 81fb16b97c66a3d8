"""A request's route as a pattern. The path itself may hold a token, or the name of a scope or an entity."""

import re
from functools import cache

from django.conf import settings
from django.contrib.admindocs.views import simplify_regex
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, ResolverMatch, resolve

from core.api.middleware import Handler
from core.api.responses import no_such_route
from core.logs import context

UNMATCHED = "unmatched"
STATIC = "/static/<file>"
OUTSIDE_DJANGO = ("/mcp", "/live", "/metrics")
# Asked for all day long, by machines.
ROUTINE = ("/healthz", "/readyz", "/metrics", STATIC)


def note_route(get_response: Handler) -> Handler:
    """Middleware that passes on what Django has resolved anyway."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.resolver_match:
            context.note(route=_of_match(request.resolver_match))
        return response

    return middleware


def of_path(path: str) -> str:
    """For a request that was answered before Django chose a view."""
    bare = path.removesuffix("/")
    if bare in OUTSIDE_DJANGO:
        return bare
    if path.startswith(str(settings.STATIC_URL)):
        return STATIC
    try:
        return _of_match(resolve(bare if path.startswith("/api/") else path))
    except Resolver404:
        return UNMATCHED


def _of_match(match: ResolverMatch) -> str:
    return UNMATCHED if match.func is no_such_route else _readable(match.route)


@cache
def _readable(route: str) -> str:
    return re.sub(r"<\w+:", "<", simplify_regex(route.replace("/?$", "")))
