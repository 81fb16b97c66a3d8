import re

from django.urls import resolve

from tests.docs.pages import PAGES, code

BESIDE_THE_API = {"/healthz", "/readyz", "/metrics", "/mcp"}


def is_served(method, path):
    # The manual leaves out /api/v1 where it is understood.
    view = resolve(path if path.startswith("/api/") else f"/api/v1{path}").func
    # The view that answers every unknown path has no class.
    return hasattr(getattr(view, "view_class", None), method.lower())


def test_every_route_that_the_manual_names_is_served():
    spans = [span for page in PAGES for span in code(page)]
    named = {found.groups() for span in spans if (found := re.match(r"(GET|POST|PATCH|DELETE) (/[\w/{}-]+)", span))}

    assert ("POST", "/memories/{id}/restore") in named
    assert (is_served("GET", "/recall"), is_served("POST", "/recal")) == (False, False)
    assert [route for route in named if route[1] not in BESIDE_THE_API and not is_served(*route)] == []
