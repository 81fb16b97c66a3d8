from playwright.sync_api import expect

from tests.dashboard.browser import MARKUP, Reader
from tests.erase.residue import states
from tests.memories.test_updates import GRAZ, OSLO, PORTO, link


def test_lists_and_pages_show_changes_as_text_and_a_viewer_cannot_undo(ana, vic, bud):
    old, new = (bud.remember(text, scope="shared") for text in (GRAZ, f"{PORTO} {MARKUP}"))
    link(old, new)
    listing = Reader(vic).see("/memories")
    assert "changed by a later one" in listing and "changes an earlier one" in listing
    page = Reader(vic).see(f"/memories/{old['id']}")
    assert PORTO in page and MARKUP not in page and "undo-update" not in page
    assert "undo-update" in Reader(ana).see(f"/memories/{new['id']}")


def test_a_link_is_undone_and_an_unsure_one_confirmed(browse, ana, bud):
    graz, porto, oslo = (bud.remember(text, speaker="Mae", scope="shared") for text in (GRAZ, PORTO, OSLO))
    link(graz, porto)
    link(porto, oslo, 0.3)
    [doubtful] = states(graz, "Mae", "view", "river", doubtful=True)
    bud.post(f"/facts/review/{doubtful.uid}/reject")
    page = browse(ana, "/memories")
    expect(page.get_by_text("rejected in the inbox")).to_be_visible()
    page.get_by_role("link", name="changed by a later one").click()
    expect(page.locator("#changes")).to_contain_text(GRAZ)
    page.locator("#changed-by").get_by_role("button", name="Confirm").click()
    expect(page.locator("#changed-by")).not_to_contain_text("unsure")
    page.locator("#changes").get_by_role("button", name="Undo").click()
    expect(page.locator("#changes")).to_have_count(0)
    assert [bud.memory(each)["updated_by"] for each in (graz, porto)] == [None, oslo["id"]]
