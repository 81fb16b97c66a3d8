import html
import json
import re
from datetime import datetime, timedelta

import pytest
import time_machine
from django.utils import timezone
from playwright.sync_api import expect

from core import limits
from memories.models import Memory, PendingVector, Usage
from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, faults, wait_for_live

PORT = "The staging database moved to port 6543."
LUNCH = "Lunch is at the noodle bar on Fridays."


@pytest.fixture
def admin(ana):
    return Reader(ana)


def states():
    return list(Memory.objects.order_by("pk").values_list("state", flat=True))


def chart_of(page):
    chart = json.loads(html.unescape(re.search(r'data-chart="([^"]*)"', page)[1]))
    return {
        series["label"]: [pair for pair in zip(chart["times"], series["values"], strict=True) if pair[1] is not None]
        for series in chart["series"]
    }


def test_admin_finds_every_scope_and_a_viewer_only_theirs_with_no_controls(admin, vic, bud, outsider):
    private = bud.remember(PORT, scope="./customer-42")
    shared = bud.remember("The staging cache uses port 6379.", scope="shared")
    outsider.remember("The staging database is on port 9999.")
    viewer = Reader(vic)

    for query in ({}, {"q": "staging port"}):
        page = admin.see("/memories", **query)
        assert PORT in page and "agent:bud/customer-42" in page and "6379." in page and "port 9999" not in page
        page = viewer.see("/memories", **query)
        assert "6379." in page and PORT not in page and "hx-post" not in page and "checkbox" not in page
    assert "hx-post" not in viewer.see(f"/memories/{shared['id']}")
    assert viewer.client.get(f"/memories/{private['id']}").status_code == 404
    assert not Usage.objects.filter(count__gt=0)


def test_empty_fruitless_faulty_and_degraded_searches_say_so(admin, bud):
    assert "No memories yet" in admin.see("/memories")
    bud.remember(PORT)

    assert "Nothing matches" in admin.see("/memories", q="medieval falconry gloves")
    assert "At most" in admin.see("/memories", q="x" * (limits.QUERY_CHARS + 1))
    assert "cannot be run" in admin.see("/memories", since="2026-02-02", until="2026-01-01")
    assert "cannot be run" in admin.see("/memories", cursor="junk")
    assert ">1 match<" in admin.see("/memories", q="staging \x00")
    ok(bud.post("/memories/batch", memories=[{"content": LUNCH, "type": "world"}], background=True))
    PendingVector.objects.get_or_create(
        memory=(new := Memory.objects.get(content=LUNCH)), defaults={"scope": new.scope, "team": new.team}
    )
    assert "still being indexed" in admin.see("/memories", q="staging")


def test_each_filter_narrows_the_timeline_and_the_search(admin, bud, mae):
    given = {"type": "anomaly", "session": "s1", "speaker": "Jo", "emotion": "fear", "priority": 1}
    bud.remember(PORT, tags=["db"], importance=9, occurred_at="2026-01-05T12:00:00Z", **given)
    mae.remember("The staging cache uses port 6379.")

    for name, value in (given | {"tag": "db", "agent": "bud", "min_importance": 8, "until": "2026-01-05"}).items():
        for query in ({}, {"q": "staging port"}):
            page = admin.see("/memories", **query, **{name: value})
            assert PORT in page and "port 6379" not in page, name
    assert "Monday 5 January 2026" in admin.see("/memories")


def test_stored_text_stays_text(admin, bud):
    fields = dict.fromkeys(["title", "speaker", "session", "source", "emotion"], MARKUP)
    id = bud.remember(MARKUP, tags=[MARKUP], metadata={MARKUP: {"a": [MARKUP]}}, scope=f"./{MARKUP}", **fields)["id"]

    for path in ("", f"/{id}", f"/{id}/editing", "/sharing", "/erasing"):
        page = admin.see(f"/memories{path}", ids=id, q=MARKUP, tag=MARKUP)
        assert "<img src=x" not in page and "&lt;img src=x" in page


def test_more_rows_cost_no_more_queries(admin, bud):
    first = bud.remember("Orders are shipped daily.", session="s")["id"]
    bud.remember("Order 0 shipped.", session="s", refs=[first])
    # Found by its meaning alone, which takes a second read of candidates, however many there are.
    bud.remember("Parcels go out by van.", session="t")

    def costs():
        return admin.queries("/memories"), admin.queries("/memories", q="order"), admin.queries(f"/memories/{first}")

    few = costs()
    more = [{"content": f"Order {n} shipped.", "refs": [first], "session": "s"} for n in range(1, 9)]
    bud.remember_all([*more, *({**each, "scope": f"./{n}"} for n, each in enumerate(more))])
    assert costs() == few


def test_an_edit_changes_only_what_was_touched(admin, bud):
    memory = bud.remember(PORT, tags=["a, b", "c"])
    path = f"/memories/{memory['id']}"
    form = {
        name: html.unescape(value)
        for name, value in re.findall(r'<input[^>]* name="(\w+)"[^>]* value="([^"]*)"', admin.see(f"{path}/editing"))
    }
    ok(bud.patch(f"/memories/{memory['id']}", importance=9))

    admin.do(f"{path}/edit", **form | {"title": "Ports", "tags": form["tags"] + ", d"})

    edited = bud.memory(memory)
    assert (edited["title"], edited["tags"], edited["importance"]) == ("Ports", ["a, b", "c", "d"], 9)
    assert (edited["occurred_at"], edited["estimated_fields"]) == (memory["occurred_at"], memory["estimated_fields"])
    assert "Metadata" in admin.refusal(f"{path}/edit", metadata="{oops")
    assert "Content" in admin.refusal(f"{path}/edit", content=" ")


def test_superseded_memory_has_a_lineage_and_cannot_return_beside_its_successor(admin, bud):
    old = bud.remember(PORT)["id"]
    moved = admin.do(f"/memories/{old}/supersede", content="The staging database is on port 7000.")

    assert PORT in admin.see(moved["HX-Redirect"])
    assert "Open the version in force" in admin.see(f"/memories/{old}")
    assert PORT in admin.see("/memories", state="superseded", q="6543") and PORT not in admin.see("/memories")
    assert "version in force" in admin.refusal("/memories/restore", ids=old)
    admin.do("/memories/erase", ids=list(Memory.objects.values_list("uid", flat=True)))
    assert states() == []


def test_undo_takes_back_only_what_changed(admin, bud):
    ids = [bud.remember(PORT, priority=2)["id"], bud.remember(LUNCH)["id"]]

    for path, fields in (("strengthen", {}), ("forget", {}), ("share", {"how": "move", "scope": "shared"})):
        before = list(Memory.objects.order_by("pk").values_list("priority", "state", "scope"))
        undo = admin.do(f"/memories/{path}", ids=ids, **fields).json()
        assert list(Memory.objects.order_by("pk").values_list("priority", "state", "scope")) != before
        admin.do(undo["url"], **undo["fields"])
        assert list(Memory.objects.order_by("pk").values_list("priority", "state", "scope")) == before


def test_a_selection_with_one_memory_out_of_reach_changes_nothing(eli, vic, bud, mae, outsider):
    own = eli.remember(LUNCH, scope="shared")["id"]
    eli.grant("agent:mae")
    others = [caller.remember(PORT)["id"] for caller in (bud, mae, outsider)]
    before = list(Memory.objects.order_by("pk").values())
    editor, viewer = Reader(eli), Reader(vic)

    for path in ("strengthen", "weaken", "forget", "restore", "erase", "share"):
        for other in [*others, "junk"]:
            assert editor.refusal(f"/memories/{path}", ids=[own, other], how="move", scope=eli.principal.handle)
        assert "Viewers" in viewer.refusal(f"/memories/{path}", ids=own, how="copy", scope="shared")
    assert list(Memory.objects.order_by("pk").values()) == before

    assert "manage" in editor.refusal("/memories/erase", ids=[own, bud.remember(PORT, scope="shared")["id"]])
    assert Memory.objects.filter(uid=own)


def test_a_copy_cites_its_original_and_is_made_once(admin, bud, mae):
    original = bud.remember(PORT, tags=["db"])
    for _ in range(2):
        admin.do("/memories/share", ids=original["id"], how="copy", scope="shared")

    [copy] = ok(mae.get("/memories"))["results"]
    assert (copy["tags"], copy["occurred_at"], copy["refs"]) == (["db"], original["occurred_at"], [])
    assert bud.memory(copy)["refs"] == [original["id"]]


def test_the_curve_shows_the_uses_and_meets_the_threshold_on_the_day_of_archiving(admin, bud):
    with time_machine.travel(timezone.now() - timedelta(days=9)):
        memory = bud.remember(PORT)
    with time_machine.travel(timezone.now() - timedelta(days=4)):
        bud.recall("staging port")

    chart, shown = chart_of(admin.see(f"/memories/{memory['id']}", to_the_end="true")), bud.memory(memory)

    [(day, level)] = chart["Archived"]
    assert day == pytest.approx(datetime.fromisoformat(shown["archives_at"]).timestamp(), abs=1)
    assert level == pytest.approx(chart["Archive threshold"][0][1], abs=0.002)
    assert chart["Activation"][-1][1] == pytest.approx(shown["activation"], abs=0.002)
    assert len(chart["Uses"]) == 2


def test_the_curve_reaches_the_present_value_and_archiving_is_never_foretold_for_the_past(admin, bud):
    new = admin.see(f"/memories/{bud.remember(PORT)['id']}")
    old = admin.see(f"/memories/{bud.remember('The office moved.', occurred_at='2020-01-01T00:00:00Z')['id']}")

    assert "<dd>3.64</dd>" in new and chart_of(new)["Now"][0][1] == pytest.approx(3.64, abs=0.005)
    assert "Would be archived" in new and "Would be archived" not in old
    assert "Due for the archive" in old and "Archived" not in chart_of(old)


@pytest.mark.parametrize("occurred_at", ["0002-01-02T00:00:00Z", "9998-12-30T00:00:00Z", "2026-01-01T00:00:00Z"])
def test_any_date_and_any_number_of_uses_can_be_plotted(admin, bud, occurred_at):
    memory = bud.remember(PORT, occurred_at=occurred_at, importance=10)
    for count in (0, 500):
        Usage.objects.update(count=count, recent=[timezone.now()] * min(count, 10))
        assert chart_of(admin.see(f"/memories/{memory['id']}", to_the_end="true"))["Activation"]
    assert PORT in admin.see("/memories")


def test_a_memory_shows_its_conversation_facts_and_metadata(admin, bud):
    bud.remember("Where does Priya work?", session="s")
    memory = bud.remember("Priya works at Acme.", session="s", metadata={"order": {"lines": [1, 2]}})
    bud.remember(LUNCH, session="s", scope="./elsewhere")
    bud.sleep()

    page = admin.see(f"/memories/{memory['id'][:8]}")

    assert "Where does Priya work?" in page and LUNCH not in page
    assert ">Priya</a>" in page and "order › lines" in page and "1, 2" in page


def test_in_a_browser_search_select_forget_undo_add_edit_and_erase(browse, ana, bud):
    bud.remember_all([PORT, LUNCH])
    page = browse(ana, "/memories")
    wait_for_live(page)
    rows, box, bar = page.locator(".memory"), page.get_by_role("searchbox"), page.locator("#selection")

    page.get_by_label("Select all").check()
    bud.remember("The office closes at six.")
    expect(rows).to_have_count(3)
    expect(bar).to_contain_text("2 selected")
    bar.get_by_role("button", name="Share").click()
    page.get_by_role("heading", name="Share 2 memories").wait_for()
    page.keyboard.press("Escape")
    bar.get_by_role("button", name="Forget").click()
    expect(rows).to_have_count(1)
    expect(bar).to_be_hidden()
    page.get_by_role("button", name="Undo").click()
    expect(rows).to_have_count(3)

    page.get_by_role("button", name="Add memory").click()
    page.get_by_label("Content").fill("The VPN key rotates monthly.")
    page.get_by_label("Private").check()
    page.get_by_role("button", name="Store").click()
    expect(rows.first).to_contain_text("VPN")

    box.press_sequentially("staging port")
    page.wait_for_url(re.compile("q=staging.port"))
    expect(box).to_be_focused()
    page.reload()
    expect(box).to_have_value("staging port")
    rows.first.get_by_role("link", name=PORT).click()

    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Title").fill("Ports")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ports")
    assert faults(page) == []
    page.get_by_label("More", exact=True).click()
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Memories")
    assert states() == ["active"] * 3


def test_undoing_a_forgetting_returns_each_to_its_state_and_counts_no_use(admin, bud):
    with time_machine.travel(timezone.now() - timedelta(days=3_000)):
        old = bud.remember(PORT, importance=1)["id"]
    Memory.objects.update(state="archived")
    ids = [old, bud.remember(LUNCH)["id"]]
    uses = list(Usage.objects.order_by("pk").values("count", "recent"))

    undo = admin.do("/memories/forget", ids=ids).json()
    admin.do(undo["url"], **undo["fields"])

    assert list(Memory.objects.order_by("pk").values_list("state", flat=True)) == ["archived", "active"]
    assert list(Usage.objects.order_by("pk").values("count", "recent")) == uses


def test_a_search_lists_what_holds_its_words_however_old_and_not_what_merely_stood_near(admin, bud):
    bud.remember("A refund takes five days.", occurred_at="2019-01-01", importance=1)
    for turn in ("Your refund is on its way.", "Lovely weather today.", LUNCH):
        bud.remember(turn, session="call")

    shown = admin.see("/memories", q="refund")
    assert "five days" in shown and "on its way" in shown and LUNCH not in shown
