from playwright.sync_api import expect

from memories.models import Discard
from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, faults

NOISE = "DEBUG cache lookup took 3 ms"


def discard(caller, content=NOISE):
    return ok(caller.post("/ingest", content=content))["discard_id"]


def test_discards_are_shown_with_reasons_as_text_and_can_be_searched(ana, bud):
    discard(bud, f"DEBUG {MARKUP}")
    discard(bud)
    shown = Reader(ana).see("/attention")
    assert "Debug line." in shown and "first of its kind" not in shown and "&lt;img" in shown and MARKUP not in shown
    assert NOISE not in Reader(ana).see("/attention", q="onerror")
    assert NOISE in Reader(ana).see("/attention", outcome="discarded")
    assert "Nothing set aside matches" in Reader(ana).see("/attention", outcome="summarized")


def test_only_a_writer_of_its_scope_rescues_a_discard(ana, bud, eli, vic):
    rescue = f"/attention/discards/{discard(bud)}/rescue"
    vic.grant("agent:bud")
    assert NOISE in (shown := Reader(vic).see("/attention")) and rescue not in shown
    assert NOISE not in Reader(eli).see("/attention")
    assert [Reader(each).post(rescue).status_code for each in (vic, eli)] == [403, 404]
    Reader(ana).do(rescue)
    assert bud.listed() == [NOISE]


def test_only_an_admin_sets_and_resets_a_weight(ana, eli):
    assert "/attention/sources/edit" not in Reader(eli).see("/attention/sources")
    assert Reader(eli).post("/attention/sources/set", source="cron", weight=1).status_code == 403
    Reader(ana).do("/attention/sources/set", source="cron", weight=0.77)
    assert "0.77" in Reader(eli).see("/attention/sources")
    Reader(ana).do("/attention/sources/set", source="cron", weight="")
    assert "0.77" not in Reader(eli).see("/attention/sources")


def test_a_viewer_scores_a_text_and_an_editor_ingests_lines(eli, vic):
    assert "It would be discarded" in Reader(vic).do("/attention/score", content=NOISE).text
    assert Reader(vic).post("/attention/ingest", content=NOISE).status_code == 403
    Reader(eli).do("/attention/ingest-lines", content=f"{NOISE}\r\n\r\nERROR disk full on db1")
    assert (eli.listed(), Discard.objects.count()) == (["ERROR disk full on db1"], 1)


def test_more_discards_cost_no_more_queries(ana, bud, mae):
    discard(bud)
    few = Reader(ana).queries("/attention")
    ok(mae.post("/ingest/batch", memories=[{"content": NOISE}] * 9))
    assert Reader(ana).queries("/attention") == few


def test_a_text_is_tried_ingested_and_rescued(browse, ana):
    page = browse(ana, "/attention/try")
    page.get_by_role("textbox", name="Text").fill(NOISE)
    page.get_by_role("button", name="Score it").click()
    expect(page.get_by_role("heading", name="It would be discarded")).to_be_visible()
    assert faults(page) == []
    page.locator("summary", has_text="Ingest").click()
    page.get_by_role("button", name="As one text").click()
    page.get_by_role("button", name="Rescue").click()
    expect(page.get_by_text("Nothing has been set aside")).to_be_visible()
    assert ana.listed() == [NOISE]
