"""Whoever adds a way in has to add a probe for it, so that the walk tries it."""

import re
from collections import defaultdict

from django.contrib import admin
from django.contrib.auth.models import User
from django.test import RequestFactory
from django.urls import URLResolver, get_resolver, resolve

from mcp_server import endpoint
from mcp_server.tools import TOOLS
from tests.isolation.admin_probes import ACTIONS, ADMIN
from tests.isolation.page_probes import PAGES
from tests.isolation.rest_probes import MCP, REST

# They take no caller and read no team's rows. The first is slow, and the second tells of this process.
THE_SAME_FOR_ALL = {("GET", "api/schema"), ("GET", "readyz/?$")}


def routes(patterns, above=""):
    for each in patterns:
        route = above + str(each.pattern).removeprefix("^")
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, route)
        else:
            yield route, each.callback


def test_every_route_and_method_has_a_probe():
    probed = set(THE_SAME_FOR_ALL)
    for probe in [*REST, *PAGES, *ADMIN]:
        path = probe.filled(defaultdict(lambda: 1)).path.partition("?")[0]
        probed.add((probe.method, re.sub(r"^\^", "", resolve(path).route)))
    unknown = []
    for route, view in routes(get_resolver().url_patterns):
        tried = {method for method, known in probed if known == route}
        offered = {name for name in ("GET", "POST", "PUT", "PATCH", "DELETE") if _handles(view, name)}
        if not tried or offered - tried:
            unknown.append((route, offered - tried))
    assert unknown == []


def _handles(view, method):
    """A page or an action takes one method, but a class of the API may take several."""
    return hasattr(getattr(view, "cls", None), method.lower())


def test_every_action_of_the_admin_has_a_probe(db):
    request = RequestFactory().get("/admin/")
    request.user = User.objects.create_superuser("root")
    offered = {
        (model._meta.label_lower.replace(".", "/"), action)
        for model, pages in admin.site._registry.items()
        for action in pages.get_actions(request)
    }
    assert offered == set(ACTIONS)


def test_every_tool_has_a_probe_and_mcp_offers_nothing_but_tools():
    assert {probe.path.partition("?")[0] for probe in MCP} == set(TOOLS)
    server = endpoint.Endpoint(None)._sdk.app
    offered = server.get_capabilities().model_dump(exclude_none=True)
    assert {name for name, details in offered.items() if details} == {"tools"}
