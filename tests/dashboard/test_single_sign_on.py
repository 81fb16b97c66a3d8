import re

from django.contrib.auth.models import User
from playwright.sync_api import expect

from accounts.teams import add_member
from tests.callers import Caller
from tests.dashboard.browser import faults, wait_for_live
from tests.sso.codes import code
from tests.sso.conftest import issuer  # noqa: F401


def test_admin_sets_it_up_and_a_newcomer_signs_in_with_provider_and_code(browse, team, address, issuer):  # noqa: F811
    def press(page, name):
        page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).click()
        page.wait_for_load_state()

    def at_provider(page, subject):
        page.get_by_placeholder("sub").fill(subject)
        press(page, "Authorize")

    def set_up_second_factor(page):
        secret = page.locator("#secret").inner_text()
        assert faults(page) == []
        page.get_by_label("Code", exact=True).fill(code(secret))
        press(page, "Switch on")
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        press(page, "Copy the codes")
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()").split() == page.locator("#codes").inner_text().split()
        press(page, "I have saved them")
        return secret

    def tab(caller, path):
        page = browse(caller, path)
        # The provider's page names a style sheet on the internet.
        page.route(re.compile("^https://"), lambda route: route.fulfill(body="", content_type="text/css"))
        return page

    root = tab(Caller(add_member(team, User.objects.create_superuser("root"), "admin")), "/admin/sso/provider/add/")
    for name, value in {"name": "Corp", "slug": "corp", "issuer": issuer, "client_id": "keep", "secret": "s"}.items():
        root.fill(f"#id_{name}", value)
    press(root, "Save")
    expect(root.get_by_text(f"{address}/sso/corp/callback")).to_be_visible()
    root.goto("/admin/sso/joinrule/add/")
    root.select_option("#id_provider", label="Corp")
    root.select_option("#id_kind", "group")
    root.fill("#id_value", "ops")
    press(root, "Save")
    root.goto("/settings")
    press(root, "Link Corp")
    at_provider(root, "root")
    press(root, "Set up second factor")
    set_up_second_factor(root)
    root.set_viewport_size({"width": 1280, "height": 720})
    for name in ("Settings", "Admin"):
        expect(root.locator("#sidebar").get_by_role("link", name=name, exact=True)).to_be_in_viewport(ratio=1)
    root.goto("/admin/sso/requirement/")
    root.locator("#result_list").get_by_role("link", name="acme").click()
    root.select_option("#id_provider", label="Corp")
    root.check("#id_second_factor")
    press(root, "Save")
    expect(root.get_by_text("was changed successfully")).to_be_visible()

    kim = tab(None, "/memories")
    kim.request.put(f"{issuer}/users/k", data={"preferred_username": "kim", "groups": ["ops"]})
    press(kim, "Sign in with Corp")
    at_provider(kim, "k")
    press(kim, "Set up a second factor")
    secret = set_up_second_factor(kim)
    wait_for_live(kim)

    again = tab(None, "/memories")
    press(again, "Sign in with Corp")
    at_provider(again, "k")
    again.get_by_label("Code", exact=True).fill(code(secret, 1))
    press(again, "Go on")
    expect(again).to_have_url(f"{address}/memories?team={team.pk}")
    # The page that asks for a second factor.
    assert ["403" in error for error in browse.errors if not error.startswith(issuer)] == [True]
    browse.errors.clear()
