from playwright.sync_api import expect

from tests.context.test_profile import noted
from tests.dashboard.browser import MARKUP, Reader, faults, wait_for_live


def test_each_person_has_a_card_within_ones_scopes_and_words_stay_text(ana, bud, eli, vic):
    entry = noted(bud, MARKUP, speaker="Ines")
    noted(bud, "I am vegan.", speaker="Omar", scope="./c42")
    shown = Reader(ana).see("/profiles")
    assert MARKUP not in shown and "&lt;img" in shown and "I am vegan." in shown and entry["memory"]["id"] in shown
    assert "Omar" in (shown := Reader(ana).see("/profiles", q="oma")) and "Ines" not in shown
    assert "Ines" not in Reader(eli).see("/profiles")
    vic.grant("agent:bud")
    assert "Ines" in (shown := Reader(vic).see("/profiles")) and "/mark" not in shown
    assert Reader(vic).post(f"/profiles/entries/{entry['id']}/mark", removed="true").status_code == 403


def test_pin_correct_remove_and_undo_and_new_entries_show_live(ana, bud, browse):
    entry = noted(bud, "I live in Graz.", "identity", speaker="Ines")
    page = browse(ana, "/profiles")
    wait_for_live(page)
    row = page.locator(f"#entry-{entry['id']}")

    def choose(name):
        row.get_by_label("Entry actions").click()
        row.get_by_role("button", name=name).click()

    choose("Pin")
    expect(row).to_contain_text("pinned")
    choose("Correct")
    page.get_by_label("What it should say").fill("I live in Linz.")
    page.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("I live in Linz.")
    choose("Remove")
    expect(page.get_by_text("1 removed")).to_be_visible()
    page.get_by_role("button", name="Undo").last.click()
    expect(row).to_be_visible()
    noted(bud, "I am coeliac.", speaker="Ines")
    bud.remember("Bye", speaker="Ines", role="user")
    expect(page.get_by_text("I am coeliac.")).to_be_visible()
    assert faults(page) == []
