"""Reloading a page that showed a key, a link or an invitation, as a browser does it."""

from playwright.sync_api import expect

from accounts.models import Invitation, Key


def test_dashboard_issues_nothing_twice(browse, ana):
    page = browse(ana, "/")
    page.get_by_label("The agent's name").fill("scout")
    page.get_by_role("button", name="Make a key").click()
    expect(page.get_by_text("This is the key of")).to_be_visible()
    page.reload()
    for path, button in (("/settings/keys/new", "Make key"), ("/settings/invitations/new", "Make link")):
        page.goto(path)
        page.locator("[name=label]").fill("Mine")
        page.get_by_role("button", name=button).click()
        expect(page.get_by_text("Copy it now")).to_be_visible()
        page.reload()

    assert Key.objects.filter(principal__name="scout").count() == Key.objects.filter(label="Mine").count() == 1
    assert Invitation.objects.count() == 1


def test_admin_issues_no_second_key(browse, ana, bud):
    page = browse(ana, f"/admin/accounts/key/add/?principal={bud.principal.pk}")
    page.get_by_label("Label").fill("Mine")
    page.locator("[name=_save]").click()
    expect(page.locator("#secret")).to_be_visible()

    page.reload()

    expect(page.get_by_text("Nothing new was issued")).to_be_visible()
    assert Key.objects.filter(label="Mine").count() == 1
