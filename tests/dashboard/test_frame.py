"""What all pages share: the switchers, the keys, and staying live."""

import re

from playwright.sync_api import expect

from accounts.models import Member
from accounts.teams import add_member
from tests.dashboard.browser import PHONE, Reader, wait_for_live

TEAL, AMBER = "The gate is teal.", "The gate is amber."


def test_a_link_keeps_its_team_whichever_was_seen_last(ana, bud, outsider, team, other_team):
    bud.remember(TEAL)
    outsider.remember(AMBER)
    reader = Reader(ana)
    assert reader.client.get("/", {"team": other_team.pk}).status_code == 404

    add_member(other_team, ana.principal.user, "admin")
    assert AMBER in reader.see("/", team=other_team.pk) and AMBER in reader.see("/")
    page = reader.see("/", team=team.pk)
    assert TEAL in page and AMBER not in page


def test_switcher_offers_only_scopes_that_the_member_holds(ana, vic, bud):
    bud.remember(TEAL, scope="./customer-42")
    assert "agent:bud/customer-42" in Reader(ana).see("/scopes", find="MER-4")
    assert "customer-42" not in Reader(vic).see("/scopes")
    assert Reader(vic).client.get("/", {"scope": "agent:bud"}).status_code == 404


def test_scopes_and_sections_are_reached_by_keyboard(browse, ana, bud):
    bud.remember(TEAL, scope="./north")
    bud.remember(AMBER, scope="./south")
    page = browse(ana)
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Shortcuts")).to_be_visible()
    page.keyboard.press("Escape")

    page.keyboard.press("s")
    expect(page.get_by_label("Find a scope")).to_be_focused()
    page.keyboard.type("sou")
    expect(page.locator("#scope-choices a")).to_have_count(1)
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("south"))
    expect(page.locator(".feed li")).to_have_text([re.compile(AMBER)])

    page.keyboard.type("gm")
    expect(page).to_have_url(re.compile(r"/memories\?.*south"))
    expect(page.locator("main")).not_to_contain_text(TEAL)


def test_on_a_phone_the_menu_opens_and_the_theme_is_kept(browse, ana):
    page = browse(ana, viewport=PHONE)
    page.get_by_role("button", name="Menu").click()
    page.locator(".account summary").click()
    page.get_by_role("button", name="Theme").click(click_count=2)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_page_catches_up_after_a_reconnect_and_closes_when_access_ends(browse, ana, bud):
    bud.remember(TEAL)
    page, sockets, is_cut = browse(ana, "/healthz"), [], []

    def connect(socket):
        if is_cut:
            socket.close()
        else:
            sockets.append(socket)
            socket.connect_to_server()

    page.route_web_socket(re.compile("/live"), connect)
    page.goto("/")
    wait_for_live(page)
    is_cut.append(True)
    sockets[0].close()
    expect(page.locator("#connection")).to_have_text("Reconnecting")
    bud.remember(AMBER)
    is_cut.clear()
    wait_for_live(page)
    expect(page.locator(".feed")).to_contain_text(AMBER)

    member = Member.objects.get(pk=ana.principal.pk)
    member.is_active = False
    member.save()
    expect(page.get_by_role("heading", name="You are in no team")).to_be_visible()
