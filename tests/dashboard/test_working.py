from playwright.sync_api import expect

from accounts.models import AuditEvent, Level
from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, faults


def keep(caller, content, **fields):
    return ok(caller.post("/working-memory", content=content, **fields))["slots"][0]["id"]


def held(caller, **place):
    return [slot["content"] for slot in ok(caller.get("/working-memory", **place))["slots"]]


def test_an_admin_sees_agents_buffers_and_nobody_sees_another_members(ana, bud, eli, outsider):
    slot = keep(bud, MARKUP)
    keep(eli, "Buy a present")
    keep(outsider, "Rival plan")
    eli.grant("agent:bud", Level.MANAGE)
    shown = Reader(ana).see("/working")
    assert "&lt;img" in shown and "1 of 20 slots" in shown
    assert not any(text in shown for text in (MARKUP, "Buy a present", "Rival plan"))
    assert "Buy a present" in (shown := Reader(eli).see("/working")) and "&lt;img" not in shown
    assert Reader(eli).client.get("/working/buffer", {"agent": "bud"}).status_code == 404
    assert Reader(eli).post(f"/working/slots/{slot}/remove", agent="bud").status_code == 404


def test_an_admins_change_to_an_agents_buffer_is_audited_as_theirs_and_can_be_undone(ana, bud):
    slot = keep(bud, "Ship it", kind="goal", priority=0, session="s1", ttl_seconds=600)
    undo = Reader(ana).do(f"/working/slots/{slot}/remove", agent="bud").json()
    assert held(bud, session="s1") == []
    assert AuditEvent.objects.get(action="working.remove").details["acting_admin"] == "member:ana"
    Reader(ana).do(undo["url"], **undo["fields"])
    [back] = ok(bud.get("/working-memory", session="s1"))["slots"]
    assert (back["kind"], back["priority"], bool(back["expires_at"])) == ("goal", 0, True)


def test_a_buffer_is_loaded_shown_as_markdown_and_cleared(ana, bud):
    reader = Reader(ana)
    reader.do("/working/load", agent="bud", markdown="## Goals\n" + "".join(f"- Goal {n}\n" for n in range(20)))
    assert "- Goal 19" in reader.see("/working/markdown", agent="bud")
    assert "full" in reader.refusal("/working/add", agent="bud", content="A mere note")
    reader.do("/working/clear", agent="bud", kind="note")
    assert len(held(bud)) == 20
    reader.do("/working/clear", agent="bud")
    assert held(bud) == []


def test_a_viewer_has_no_controls(vic):
    assert "Add a slot" not in Reader(vic).see("/working") + Reader(vic).see("/working/buffer")
    assert Reader(vic).post("/working/add", content="Hello").status_code == 403


def test_more_buffers_cost_no_more_queries_and_go_on_to_a_second_page(ana, bud):
    keep(bud, "First")
    few = Reader(ana).queries("/working")
    for n in range(24):
        keep(bud, f"Note {n}", session=f"s{n:02}")
    assert Reader(ana).queries("/working") == few
    following = Reader(ana).client.get("/working").context["listing"].next_url
    assert "Note 23" in (shown := Reader(ana).client.get(following).text) and "Note 22" not in shown


def test_a_slot_is_added_for_an_agent_and_promoted(browse, ana, bud):
    page = browse(ana, "/working")
    page.get_by_role("button", name="Add a slot").click()
    page.get_by_label("What to keep in mind").fill("Ship the migration")
    page.get_by_label("Whose buffer").select_option("bud")
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_label("Slot actions").click()
    page.get_by_role("button", name="Promote to a memory").click()
    page.get_by_label("Tags").fill("billing, q3")
    assert faults(page) == []
    page.get_by_role("button", name="Promote", exact=True).click()
    expect(page.get_by_text("Nothing is in mind")).to_be_visible()
    [memory] = ok(bud.get("/memories"))["results"]
    assert (memory["content"], memory["tags"]) == ("Ship the migration", ["billing", "q3"])
