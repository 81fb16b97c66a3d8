import pytest
from playwright.sync_api import expect

from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, faults
from tests.facts.helpers import told, values
from tests.memories.test_upkeep import BACKUPS, STRAYS, ago

PRUNE = {"operation": "prune", "place": "agent:bud", "preview": 1}


def approval(caller, **address):
    plan = Reader(caller).client.get("/upkeep", address).context["plan"]
    return {"operation": address["operation"], "scope": address["place"], "fingerprint": plan.fingerprint}


def test_a_preview_shows_its_memories_as_text_but_not_in_a_live_refresh(ana, bud):
    bud.remember(MARKUP, occurred_at=ago(200))
    bud.remember("Fresh news")
    shown = Reader(ana).see("/upkeep", **PRUNE)
    assert "forget 1 memory" in shown and "&lt;img" in shown and MARKUP not in shown and "Fresh news" not in shown
    assert "&lt;img" not in Reader(ana).client.get("/upkeep", PRUNE, headers={"Live-Refresh": "true"}).text


@pytest.mark.parametrize("change", ["edit", "addition"])
def test_nothing_is_applied_that_was_not_previewed(ana, bud, change):
    old = bud.remember("Old note", occurred_at=ago(200))
    approved = approval(ana, **PRUNE)
    if change == "edit":
        ok(bud.patch(f"/memories/{old['id']}", content="Now it matters"))
    else:
        bud.remember("Another old note", occurred_at=ago(300))
    assert "Preview again" in Reader(ana).refusal("/upkeep/apply", **approved)
    assert bud.memory(old)["state"] != "forgotten"
    Reader(ana).do("/upkeep/apply", **approval(ana, **PRUNE))
    assert bud.memory(old)["state"] == "forgotten"


def test_a_viewer_previews_but_neither_applies_nor_undoes(bud, eli, vic):
    bud.remember("Old note", occurred_at=ago(200))
    vic.grant("agent:bud")
    assert "Old note" in (shown := Reader(vic).see("/upkeep", **PRUNE)) and "/upkeep/apply" not in shown
    assert Reader(vic).post("/upkeep/apply", **approval(vic, **PRUNE)).status_code == 403
    report = "/upkeep/runs/" + ok(bud.post("/maintenance/prune", dry_run=False))["run"]
    assert "Old note" in (shown := Reader(vic).see(report)) and f"{report}/undo" not in shown
    assert Reader(vic).post(f"{report}/undo").status_code == 403
    assert Reader(eli).client.get(report).status_code == Reader(eli).client.get("/upkeep", PRUNE).status_code == 404


def test_a_longer_preview_costs_no_more_queries_and_is_paged(ana, bud):
    bud.remember("Old note", occurred_at=ago(200))
    few = Reader(ana).queries("/upkeep", **PRUNE)
    bud.remember_all([f"Note {n}" for n in range(50)], occurred_at=ago(200))
    assert Reader(ana).queries("/upkeep", **PRUNE) == few
    assert "Note 49" in Reader(ana).see("/upkeep", **PRUNE | {"preview": 2})


def test_pruning_says_what_it_spares_and_which_facts_change(browse, ana, bud):
    bud.remember("Ines is allergic to penicillin.", occurred_at=ago(200), importance=10)
    told(bud, "Kiel", occurred_at=ago(300))
    told(bud, "Ulm", occurred_at=ago(200))
    page = browse(ana, "/upkeep?operation=prune&place=agent:bud&preview=1")
    expect(page.get_by_text("It would forget 1 memory, and spare 2")).to_be_visible()
    expect(page.get_by_text("A current fact rests on it", exact=True)).to_be_visible()
    page.get_by_label("Forget the last source").check()
    page.get_by_role("button", name="Preview", exact=True).click()
    expect(page.get_by_text("No longer known Ines, city: Ulm")).to_be_visible()
    page.get_by_role("button", name="Apply this preview").click()
    expect(page.get_by_text("Applied as previewed.")).to_be_visible()
    assert (bud.listed(), values(bud)) == (["Ines is allergic to penicillin."], [])


def test_curating_is_previewed_applied_and_undone(browse, ana, bud):
    bud.remember_all(STRAYS, tags=["misc"])
    bud.remember_all(BACKUPS, tags=["backups"])
    old = bud.remember("The lift was repaired.", occurred_at=ago(40))
    page = browse(ana, "/upkeep?operation=curate")
    page.get_by_label("Older than").fill("30")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("It would forget 1 memory and write 1 summary")).to_be_visible()
    assert "older_than_days=30" in page.url and faults(page) == []
    page.get_by_role("button", name="Apply this preview").click()
    expect(page.get_by_text("Applied as previewed.")).to_be_visible()
    assert bud.memory(old)["state"] == "forgotten"
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Memories restored: 1. Summaries forgotten: 1.")).to_be_visible()
    assert len(bud.listed()) == 7
