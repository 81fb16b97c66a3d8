import re
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from memories.models import Memory
from tests.callers import ok, refusal
from tests.dashboard.browser import Reader, wait_for_answers, wait_for_live
from tests.facts.helpers import told


@pytest.fixture
def admin(ana):
    return Reader(ana)


def shown(reader, url, **query):
    response = reader.client.get(url, query or None)
    assert response.status_code == 200
    return response.context


def days_ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def supersede(caller, memory, content, **fields):
    return ok(caller.post(f"/memories/{memory['id']}/supersede", content=content, **fields))


def test_overview_counts_no_retired_memory_as_from_today(admin, bud):
    supersede(bud, bud.remember("The port is 1."), "The port is 2.")
    admin.do("/memories/forget", ids=bud.remember("Lunch is at noon.")["id"])
    page = shown(admin, "/")
    assert (page["counts"]["memories"], page["activity"].today, page["activity"].total) == (1, 1, 1)


def test_each_bar_opens_as_many_memories_as_it_counts(admin, bud):
    ages = (-3, 0, 2, 5, 10, 20, 40, 80)
    bud.remember_all([{"content": f"Day {n} was odd.", "occurred_at": days_ago(n), "emotion": "joy"} for n in ages])
    for dates in ({}, {"since": days_ago(15)[:10], "until": days_ago(4)[:10]}, {"since": days_ago(60)[:10]}):
        for group in shown(admin, "/memories", **dates)["breakdown"]:
            assert [shown(admin, bar.url)["total"] for bar in group.bars] == [bar.count for bar in group.bars]


def test_lists_and_searches_page_both_ways_and_outlive_their_last_page(admin, bud):
    bud.remember_all([f"Invoice {n} was paid." for n in range(103)])
    for query in ({"q": "invoice"}, {}):
        pages = [shown(admin, "/memories", **query)["listing"]]
        while pages[-1].next_url:
            pages.append(shown(admin, pages[-1].next_url)["listing"])
        assert [len(page.rows) for page in pages] == [50, 50, 3]
        assert len({row for page in pages for row in page.rows}) == 103
        assert pages[0].previous_url is None
        assert [shown(admin, page.previous_url)["rows"] for page in pages[1:]] == [page.rows for page in pages[:2]]

    admin.do("/memories/forget", ids=[row.uid for row in pages[2].rows])
    left = shown(admin, pages[1].next_url)["listing"]
    assert (left.rows, left.next_url, left.previous_url) == (pages[1].rows, None, pages[1].previous_url)
    assert len(shown(admin, "/memories", q="invoice", cursor=3)["rows"]) == 50
    assert "cannot be run" in admin.see("/memories", q="invoice", cursor="junk")


def test_a_search_of_facts_goes_on_to_a_second_page(admin, bud):
    for n in range(51):
        ok(bud.post("/facts", entity="Ines", key=f"key{n}", value="teal"))
    following = shown(admin, "/facts", q="teal")["listing"].next_url
    assert len(shown(admin, following)["rows"]) == 1


def test_oldest_of_many_versions_leads_to_the_one_in_force_and_offers_no_restore(admin, bud):
    first = last = bud.remember("The port is 0.")
    for n in range(1, 24):
        last = supersede(bud, last, f"The port is {n}.")
    page = admin.see(f"/memories/{first['id']}")
    assert re.search(rf'{last["id"]}[^"]*">Open the version in force', page) and "22 of 24 versions" in page
    assert "Restore" not in page and 'id="chain"' not in page
    # The one that is left is the selection's.
    assert admin.see("/memories", state="superseded").count("Restore</button>") == 1
    admin.do("/memories/forget", ids=last["id"])
    assert "Restore" in admin.see(f"/memories/{first['id']}")


def test_version_in_force_is_not_shown_to_one_who_may_not_read_it(eli, bud):
    old = bud.remember("The port is 1.", scope="shared")
    new = supersede(bud, old, "The port is 2.", scope=".")
    page = Reader(eli).see(f"/memories/{old['id']}")
    assert "may not see" in page and not any(text in page for text in (new["id"], "port is 2", "Restore"))


def test_tag_filter_takes_a_tag_as_people_type_it_and_suggests_only_readable_ones(vic, bud):
    bud.remember("The invoice is late.", tags=["billing", "Legal"], scope="shared")
    bud.remember("The invoice is disputed.", tags=["#legal", "ghp_" + "a1B2c3" * 6], scope="shared")
    bud.remember("The invoice is private.", tags=["merger", "legal"])
    viewer = Reader(vic)
    for typed, count in {"#billing": 1, "billing ": 1, "legal": 2, " # LEGAL": 2, "bill": 0}.items():
        assert [shown(viewer, "/memories", tag=typed, q=q)["total"] for q in ("", "invoice")] == [count, count]
    assert [tag.lstrip("#").lower() for tag in shown(viewer, "/memories")["suggested_tags"]] == ["billing", "legal"]
    assert ok(bud.get("/memories", tag="LEGAL"))["results"] == []


@pytest.mark.parametrize("text", ["# Working memory\n\n## Goals", "- past <!-- expires: 2001-01-01 -->"])
def test_markdown_without_slots_replaces_nothing(admin, bud, text):
    ok(bud.post("/working-memory", content="kept"))
    assert "no slots" in admin.refusal("/working/load", agent="bud", markdown=text, replace="true")
    assert "no slots" in refusal(bud.post("/working-memory/load", markdown=text, replace=True))["message"]
    assert [slot["content"] for slot in ok(bud.get("/working-memory"))["slots"]] == ["kept"]


def test_in_a_browser_no_selection_text_or_click_goes_astray(browse, ana, bud):
    bud.remember_all([f"Invoice {n} was paid." for n in range(50)])
    page = browse(ana, "/memories")
    wait_for_live(page)
    page.get_by_label("Select all").check()
    bud.remember("The office closes at six.")
    expect(page.locator("#selection")).to_contain_text("1 that you had selected left this page")
    expect(page.locator("#selection")).to_contain_text("49 selected")
    page.get_by_role("link", name="Next page").click()
    page.get_by_role("link", name="Previous page").wait_for()
    wait_for_answers(page)
    page.get_by_label("Select all").check()
    page.locator("#selection").get_by_role("button", name="Forget").click()
    expect(page.locator(".memory")).to_have_count(50)
    expect(page.locator("#toasts")).not_to_contain_text("left this page")

    page.get_by_role("button", name="Add memory").click()
    page.get_by_label("Content").fill("A long thought")
    for _ in range(5):
        page.keyboard.press("Escape")
    # Twice more, so quickly that the question is open again before the browser tells of its closing.
    page.evaluate("""() => new Promise(resolve => {
        document.getElementById("confirm").addEventListener("close", resolve);
        for (const key of ["Escape", "Escape"]) {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        }
    })""")
    expect(page.get_by_label("Content")).to_have_value("A long thought")
    page.get_by_role("button", name="Discard").click()
    expect(page.locator("#dialog")).to_be_hidden()
    assert not Memory.objects.filter(content="A long thought")

    for key in ("city", "town"):
        ok(bud.post("/facts", entity="Ines", key=key, value="Graz"))
        told(bud, "Linz", key=key)
    page.goto("/inbox")
    buttons = page.get_by_role("button", name="Go with the memory")
    # In the page, so that a slow machine cannot outlast the pause.
    page.evaluate("""() => document.addEventListener("refreshed", () => setTimeout(() => {
        const all = document.querySelectorAll("[hx-post*=accept]");
        if (all.length !== 1 || window.secondClick) return;
        all[0].click();
        window.secondClick = all[0].matches(".htmx-request") ? "sent" : "ignored";
    }))""")
    buttons.first.click()
    expect(buttons).to_have_count(1)
    expect(buttons).to_be_enabled()
    assert page.evaluate("window.secondClick") == "ignored"
    buttons.click()
    expect(page.get_by_role("heading", name="No conflicts")).to_be_visible()
