import html
import re
import threading

from playwright.sync_api import expect

from inference.embedding import registry
from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, wait_for_answers
from tests.dashboard.test_procedures import create, fail

PORT = "The staging database moved to port 6543."
CACHE = "The staging cache uses port 6379."


def test_admin_asks_as_an_agent_and_it_counts_as_no_use(ana, bud, mae):
    stored = bud.remember(PORT)
    mae.remember(CACHE)
    lab = Reader(ana)

    assert CACHE in lab.see("/recall", query="staging port")
    for call in ("recall", "search", "context"):
        page = lab.see("/recall", query="staging port", agent="bud", call=call)
        assert PORT in page and CACHE not in page
    assert "may not read agent:mae" in lab.see("/recall", query="port", agent="bud", scope="agent:mae")
    assert bud.memory(stored)["recall_count"] == 0


def test_others_cannot_borrow_an_agents_rights(eli, bud):
    bud.remember(PORT)
    page = Reader(eli).see("/recall", query="staging port", agent="bud")
    assert PORT not in page and "admin can ask as an agent" in page


def test_search_finds_the_fix_for_an_error_among_readable_procedures(ana, eli):
    error = "FATAL: too many connections for role app"
    path = create(ana, scope=ana.principal.handle)
    fail(ana, error=error, fix="Restart the pooler with PGPASSWORD=Zebra33x")
    page = Reader(ana).see("/recall", query=error, call="search")
    assert "Restart the pooler" in page and path in page
    assert "Zebra" not in page and "Nothing comes back" not in page
    assert "Restart the pooler" not in Reader(eli).see("/recall", query=error, call="search")


def test_bad_options_are_named_and_text_stays_text(ana, bud):
    bud.remember(f"Staging {MARKUP}")
    assert "whole number" in Reader(ana).see("/recall", query="staging", n="-3")
    for call in ("recall", "search", "context"):
        page = Reader(ana).see("/recall", query=f"staging {MARKUP}", call=call)
        assert "onerror" in page and MARKUP not in page


def test_options_that_a_call_does_not_take_are_named(ana, bud):
    bud.remember(PORT)
    asked = {"query": "staging port", "tags": "billing", "speaker": "Ines"}
    assert "Not applied" not in Reader(ana).see("/recall", **asked)
    assert "does not take them: Tag, Speaker." in Reader(ana).see("/recall", call="search", **asked)
    assert "does not take it: Tag." in Reader(ana).see("/recall", call="context", **asked)


def test_why_this_order_explains_the_list_as_it_is_filtered(ana, bud, mae):
    bud.remember(PORT)
    mae.remember(CACHE)
    listed = Reader(ana).see("/memories", q="staging port", agent="bud")
    address = html.unescape(re.search(r'href="([^"]*)">Why this order', listed)[1])
    explained = Reader(ana).client.get(address).content.decode()
    assert "It holds words of the query" in explained and "It holds words of the query" not in listed
    assert PORT in explained and CACHE not in explained


def test_lab_shows_signals_expansions_and_timings_and_keeps_its_state(browse, ana, bud, monkeypatch, settings):
    stored = bud.remember(PORT)
    bud.remember("Lunch is at the noodle bar on Fridays.")
    ok(bud.post("/lexicon", term="preprod", related="staging"))
    page = browse(ana, "/recall")
    page.keyboard.press("/")
    page.keyboard.type("preprod port")
    first = page.locator("ol.rows > li").first

    expect(page).to_have_url(re.compile(r"query=preprod\+port$"))
    expect(first).to_contain_text(PORT)
    expect(first.locator(".why")).to_contain_text("It holds words of the query")
    expect(page.locator("#results")).to_contain_text("preprod → staging")
    expect(page.locator(".timings")).to_contain_text("embedding")

    page.get_by_label("Which call").select_option("context")
    expect(page.locator("[data-calls]:has([name=tags])")).to_have_css("display", "none")
    expect(page.locator("#results pre")).to_contain_text(PORT)
    page.go_back()
    expect(first).to_contain_text(PORT)
    expect(page.get_by_label("Which call")).to_have_value("")
    expect(page.get_by_role("searchbox")).to_have_value("preprod port")
    wait_for_answers(page)

    gives_up = threading.Event()

    def slowly(kind, name):
        gives_up.wait(30)
        raise OSError("No such model")

    settings.RERANK_MODEL = "nobody/slow-reranker"
    monkeypatch.setattr(registry, "_open", slowly)
    page.get_by_label("Rerank").check()
    expect(page.locator("#results")).to_contain_text("being prepared")
    expect(first).to_contain_text(PORT)
    gives_up.set()
    expect(page.locator("#results")).to_contain_text("reranking model is not ready")
    registry.unload(settings.RERANK_MODEL, "reranker")

    Reader(ana).do("/memories/erase", ids=[stored["id"]])
    expect(page.locator("#results")).not_to_contain_text(PORT)
