"""What all actions share: refusals, changes made meanwhile, the focus, and not racing the live refresh."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from tests.callers import ok, run_worker
from tests.dashboard.browser import Reader, wait_for_live
from tests.dashboard.test_decisions import PARTS
from tests.dashboard.test_inbox import twice
from tests.procedures import helpers

TEAL, AMBER = "The gate is teal.", "The gate is amber."


def test_refusal_names_fields_in_plain_words(ana):
    reader = Reader(ana)
    said = reader.refusal("/memories/add", content=" ", importance=99)
    assert said.startswith(("Content: ", "Importance: ")) and "fields" not in said
    assert "Results: " in reader.client.get("/recall", {"query": "gate", "n": "x"}).text


def test_address_of_an_action_has_a_page_and_signing_in_does_not_lead_there(ana, client):
    for path in ("/memories/add", "/sign-out", "/teams/1/join", "/admin/logout/"):
        response = Reader(ana).client.get(path)
        assert response.status_code == 405 and "Nothing was changed" in response.text
    assert client.post("/memories/add", headers={"Referer": "/memories"}).url == "/sign-in?next=/memories"
    assert client.post("/memories/add").url == "/sign-in?next=/"


def test_empty_pages_ask_nothing_of_a_viewer_and_mention_grants(ana, vic):
    viewer = Reader(vic)
    for path in ("/", "/memories", "/decisions", "/facts", "/procedures", "/health"):
        seen = viewer.see(path)
        assert "for a grant" in seen and not re.search("Write down|Record a choice|Connect an agent", seen), path
    assert "Write down" in (seen := Reader(ana).see("/procedures")) and "for a grant" not in seen


def test_import_that_read_nothing_is_a_failure(eli):
    reader = Reader(eli)
    reader.do("/data/import", file=SimpleUploadedFile("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe"))
    run_worker()
    assert "Nothing could be imported" in (seen := reader.see("/data")) and "Nothing new" not in seen


def test_approval_is_undone_and_a_stale_edit_of_a_procedure_is_sent_twice(ana, bud):
    helpers.create(bud, scope="shared")
    helpers.fail(bud)
    proposal, reader = helpers.evolve(bud)["proposal"], Reader(ana)
    approve = re.search(rf'"([^"]*{proposal["id"]}/approve)', reader.see("/inbox", tab="proposals"))[1]
    undo = reader.do(approve).json()
    assert "Version 3 has the steps of version 1" in reader.do(undo["url"], **undo["fields"])["HX-Trigger"]

    save = re.match(r"/procedures/[^/]+", undo["url"])[0] + "/save"
    warning = reader.post(save, steps="Mine", step_id="gone", version=2).json()
    assert list(warning["holds"]) == ["steps"]
    assert "version 4" in reader.do(save, steps="Mine", step_id="gone", **warning["resend"])["HX-Trigger"]


def test_revising_a_decision_warns_of_an_edit_meanwhile(ana):
    reader = Reader(ana)
    record = re.search(r'hx-post="([^"?]+)', reader.see("/decisions/new"))[1]
    path = reader.do(record, **PARTS)["HX-Redirect"].split("?")[0]
    form = reader.see(re.search(rf'hx-get="({path}/[^"?]+)', reader.see(path))[1])
    revise = re.search(r'hx-post="([^"?]+)', form)[1]
    sent = PARTS | {"choice": "Another", "opened_with": re.search(r'"opened_with" value="([^"]+)', form)[1]}
    ok(ana.patch(path.replace("decisions", "memories"), title="Theirs"))
    warning = reader.post(revise, **sent).json()
    assert warning["holds"] == {"title": "Theirs"}
    reader.do(revise, **sent, **warning["resend"])


def test_edit_warns_before_it_overwrites_and_an_erasure_by_another_shows(browse, ana, bud):
    path = f"/memories/{bud.remember(TEAL)['id']}"
    page = browse(ana, path)
    page.get_by_role("button", name="Edit", exact=True).click()
    page.get_by_label("Content").fill("The gate is red.")
    ok(bud.patch(path, content=AMBER))
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".refusal")).to_contain_text(f"Content: {AMBER}")
    assert bud.listed() == [AMBER]
    page.get_by_role("button", name="Save").click()
    expect(page.locator("main")).to_contain_text("The gate is red.")

    Reader(ana).do("/memories/erase", ids=path.split("/")[-1])
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()


def test_own_erasure_leads_to_the_list_however_late_its_answer(browse, ana, bud):
    page = browse(ana, f"/memories/{bud.remember(TEAL)['id']}")
    wait_for_live(page)

    def answer_late(route):
        response = route.fetch()
        page.wait_for_timeout(1200)
        route.fulfill(response=response)

    page.route(re.compile(r"/memories/erase\?"), answer_late)
    page.locator("#page-actions summary").click()
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("heading", name="No memories yet")).to_be_visible()


def test_settling_moves_the_focus_on_and_a_double_click_acts_once(browse, ana, bud):
    for room in ("Graz", "Linz", "Wels"):
        twice(bud, f"The office is in {room}.", scope=f"./{room.lower()}")
    page, posts = browse(ana, "/inbox?tab=duplicates"), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    pairs, forget = page.locator("#inbox article[id^=duplicate]"), page.get_by_role("button", name="Forget the copy")
    following = pairs.nth(1).get_attribute("id")
    forget.first.press("Enter")
    expect(page.locator(f"#{following} :focus")).to_have_count(1)
    forget.first.dblclick(delay=150)
    expect(pairs).to_have_count(1)
    assert len(posts) == 2

    page.keyboard.type("swels\n")
    expect(page).to_have_url(re.compile("scope=.*wels"))
