"""A newcomer's first look: a real server with its worker, `brainkeep demo`, and every page that the links lead to."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from django.urls import resolve
from playwright.sync_api import expect

from dashboard.navigation import GROUPS
from testkit.server import running_server
from tests.dashboard.browser import DESKTOP, PHONE, faults, open_page, wait_for_live

# The parameters that make an address another page, not just other rows.
VIEWS = ("tab", "operation", "state", "guide")


@pytest.fixture(scope="module")
def server():
    with running_server() as running:
        yield running


@pytest.fixture(scope="module")
def page(server, browser):
    errors = []
    printed = server.command("demo")
    assert printed.returncode == 0, printed.stderr
    tab = open_page(browser, server.url, None, errors)
    tab.goto(re.search(r"http\S+/sign-in/\S+", printed.stdout)[0])
    tab.get_by_role("button", name="Sign in as").click()
    tab.wait_for_url(lambda url: "/sign-in" not in url)
    yield tab
    tab.context.close()
    assert errors == []


def kind_of(address):
    parts = urlsplit(address)
    return resolve(parts.path).url_name, *(tuple(parse_qs(parts.query).get(name, ())) for name in VIEWS)


def test_every_page_is_alive_and_accessible_in_both_themes_and_on_a_phone(page):
    waiting, seen, found = [page.url], {kind_of(page.url)}, {}
    while waiting:
        page.set_viewport_size(DESKTOP)
        page.emulate_media(color_scheme="light")
        address = waiting.pop(0)
        assert page.goto(address).ok, address
        for link in page.locator("a[href*='team=']").evaluate_all("links => links.map(link => link.href)"):
            if kind_of(link) not in seen and "export" not in link:
                seen.add(kind_of(link))
                waiting.append(link)
        problems = faults(page)
        page.set_viewport_size(PHONE)
        page.emulate_media(color_scheme="dark")
        if problems := problems + faults(page):
            found[address] = problems

    assert found == {}
    sections = {resolve(section.path).url_name for group in GROUPS.values() for section in group}
    assert {*sections, "memory", "entity", "procedure", "decision"} <= {kind[0] for kind in seen}


def test_what_the_worker_does_shows_without_a_reload(server, page):
    page.set_viewport_size(DESKTOP)
    page.goto("/")
    wait_for_live(page)
    with server.client(server.create_key("Demo", "newcomer")) as agent:
        agent.post("/memories", json={"content": "The zeppelin-api runs on port 7411.", "type": "world"})
        expect(page.locator(".feed")).to_contain_text("The zeppelin-api runs on port 7411.")
        agent.post("/sleep").raise_for_status()
    expect(page.locator(".feed li", has_text="Fact learned").first).to_contain_text("7411")
