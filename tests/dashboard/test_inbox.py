import re

import pytest
from playwright.sync_api import expect

from memories.models import Reflection, Unconsolidated
from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, wait_for_live
from tests.facts.helpers import set_city, told, values
from tests.procedures import helpers


def counts(reader):
    return [int(n) for n in re.findall(r'class="chip figure[^"]*">(\d+)', reader.see("/inbox", tab="conflicts"))]


def twice(caller, first="The office is in Graz.", second=None, **fields):
    """The copy, and the memory that stands in for it."""
    return [
        caller.remember(text, occurred_at=day, **fields)["id"]
        for text, day in [(first, "2024-01-01"), (second or first, "2024-03-01")]
    ]


def fill(bud, number):
    ok(bud.post("/facts", entity="Ines", key=f"key{number}", value=MARKUP))
    told(bud, f"{MARKUP} {number}", key=f"key{number}")
    told(bud, f"{MARKUP} {number}", key=f"doubt{number}", doubtful=True)
    # Or sleep would read them itself, and withdraw what it does not find.
    Unconsolidated.objects.filter(memory__assertions__isnull=False).delete()
    twice(bud, f"Room {number} {MARKUP}")


@pytest.mark.parametrize(("verdict", "winner"), [("accept", "Linz"), ("reject", "Graz")])
def test_conflict_is_settled_in_one_click_by_a_writer_alone(bud, ana, eli, vic, verdict, winner):
    ok(set_city(bud, "Graz"))
    told(bud, "Linz")
    vic.grant("agent:bud")
    path = f"/inbox/statements/{ok(bud.get('/facts/conflicts'))['results'][0]['id']}/{verdict}"
    assert path in Reader(ana).see("/inbox")
    assert "Linz" in (seen := Reader(vic).see("/inbox")) and "hx-post" not in seen
    assert "Linz" not in Reader(eli).see("/inbox")
    assert (Reader(vic).post(path).status_code, Reader(eli).post(path).status_code) == (403, 404)
    Reader(ana).do(path)
    assert (values(bud), counts(Reader(ana))[0]) == ([winner], 0)


def test_scopes_that_disagree_are_shown_and_one_can_be_retracted(bud, mae, ana):
    ok(set_city(bud, "Graz"))
    wrong, reader = ok(set_city(mae, "Linz")), Reader(ana)
    assert "Where scopes disagree" in reader.see("/inbox")
    reader.do(f"/inbox/facts/{wrong['id']}/retract")
    assert "Where scopes disagree" not in reader.see("/inbox")


def test_duplicates_follow_the_rules_of_curating(bud, ana):
    twice(bud)
    twice(bud, "Backups run nightly", "backups run  nightly!")
    twice(bud, "Ines pays Tom", "Tom pays Ines")
    twice(bud, "The build is green", "The build is not green")
    twice(bud, "Went for a run", type="experience")
    twice(bud, "Thank you", session="chat")
    assert counts(Reader(ana))[3] == len(ok(bud.post("/maintenance/curate", older_than_days=36500))["duplicates"]) == 2


def test_copy_is_forgotten_with_undo_but_never_both_of_a_pair(bud, ana, vic):
    (copy, kept), reader = twice(bud, scope="shared"), Reader(ana)
    assert Reader(vic).post(f"/inbox/copies/{copy}/forget", kept=kept).status_code == 403
    undo = reader.do(f"/inbox/copies/{copy}/forget", kept=kept).json()["url"]
    assert (counts(reader)[3], bud.memory({"id": copy})["state"]) == (0, "forgotten")
    assert "no longer" in reader.refusal(f"/inbox/copies/{kept}/forget", kept=copy)
    reader.do(undo)
    assert counts(reader)[3] == 1


def test_keeping_both_is_remembered_by_the_inbox_and_by_curating(bud, ana, eli):
    (copy, _), reader = twice(bud), Reader(ana)
    assert (counts(reader)[3], counts(Reader(eli))[3]) == (1, 0)
    assert Reader(eli).post(f"/inbox/copies/{copy}/keep").status_code == 404
    undo = reader.do(f"/inbox/copies/{copy}/keep").json()["url"]
    assert (counts(reader)[3], ok(bud.post("/maintenance/curate", older_than_days=36500))["duplicates"]) == (0, [])
    reader.do(undo)
    assert counts(reader)[3] == 1


def test_proposal_waits_in_the_inbox_which_opens_at_it(bud, ana):
    helpers.create(bud, scope="shared")
    helpers.fail(bud)
    proposal, reader = helpers.evolve(bud)["proposal"], Reader(ana)
    assert "tab=proposals" in reader.client.get("/inbox").url
    assert proposal["id"] in reader.see("/inbox", tab="proposals")


def test_rows_stay_text_cost_no_queries_and_reflections_are_settled(bud, ana):
    reader, tabs = Reader(ana), ["conflicts", "doubtful", "duplicates", "reflections"]
    costs = []
    for numbers in ([0], [1, 2, 3]):
        for number in numbers:
            fill(bud, number)
        bud.sleep()
        costs.append([reader.queries("/inbox", tab=tab) for tab in tabs])
    assert costs[0] == costs[1]
    for tab in tabs:
        assert "&lt;img" in (seen := reader.see("/inbox", tab=tab)) and MARKUP not in seen
    first, *others = Reflection.objects.filter(state="waiting").values_list("uid", flat=True)
    reader.do(f"/inbox/reflections/{first}/dismiss")
    reader.do("/inbox/reflections/acknowledge", ids=others)
    assert counts(reader)[4] == 0
    assert str(first) in reader.see("/inbox", tab="reflections", state="dismissed")


def test_bad_input_is_refused(ana):
    reader = Reader(ana)
    assert reader.client.get("/inbox?tab=nonsense").status_code == 400
    for path in ("statements/x/accept", "copies/x/keep", "facts/x/retract", "reflections/x/dismiss"):
        assert reader.post(f"/inbox/{path}").status_code == 404


def test_conflict_arrives_live_and_is_settled_in_the_browser(browse, bud, ana):
    page = browse(ana, "/inbox")
    wait_for_live(page)
    ok(set_city(bud, "Graz"))
    told(bud, "Linz")
    twice(bud)
    page.get_by_role("button", name="Go with the memory").click()
    expect(page.get_by_role("heading", name="No conflicts")).to_be_visible()
    assert values(bud) == ["Linz"]
    page.get_by_role("link", name="See what else waits").click()
    page.get_by_role("button", name="Keep both").click()
    expect(page.get_by_role("heading", name="No duplicates")).to_be_visible()


def test_the_sidebar_counts_what_waits_for_each_member_and_follows_the_inbox(ana, bud, eli):
    copy, kept = twice(bud, second="The office is in Graz!")
    admin = Reader(ana)
    assert [each.client.get("/inbox/count").json()["waiting"] for each in (admin, Reader(eli))] == [1, 0]
    admin.do(f"/inbox/copies/{copy}/forget", kept=kept)
    admin.see("/inbox")
    assert admin.client.get("/inbox/count").json() == {"waiting": 0}
