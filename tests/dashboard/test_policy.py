import pytest
from django.test import Client

from tests.dashboard.browser import signed_in


def policy_of(response):
    directives = (part.split() for part in response["Content-Security-Policy"].split(";"))
    return {name: sources for name, *sources in directives}


@pytest.mark.parametrize("path", ["/", "/password", "/no-such-page", "/admin/", "/api/docs"])
def test_no_page_may_run_inline_script_or_be_framed(ana, path):
    policy = policy_of(signed_in(ana.principal.user).get(path, follow=True))
    assert policy["default-src"] == policy["script-src"] == policy["form-action"] == policy["connect-src"] == ["'self'"]
    assert policy["frame-ancestors"] == policy["base-uri"] == policy["object-src"] == ["'none'"]
    assert policy["img-src"] == ["'self'", "data:"]


def test_refusals_carry_the_policy_too(db):
    forged = Client(enforce_csrf_checks=True).post("/sign-in")
    assert forged.status_code == 403
    assert policy_of(forged) == policy_of(Client().get("/sign-in"))
    assert "'unsafe-inline'" not in policy_of(forged)["style-src"]


def test_api_docs_need_nothing_inline(db):
    page = Client().get("/api/docs").text
    assert "swagger-ui.css" in page
    assert "<style" not in page
    assert "<script>" not in page
