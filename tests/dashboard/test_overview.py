import httpx
from playwright.sync_api import expect

from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, faults, wait_for_live

PORT = "The staging database moved to port 6543."


def test_overview_tells_only_of_what_the_member_may_read(ana, vic, bud, mae, outsider):
    bud.remember(PORT, scope="./customer-42")
    ok(bud.post("/facts", entity="Gate", key="colour", value="amber"))
    ok(bud.post("/procedures", slug="deploy", title="Deploy the API", steps=["Build"]))
    mae.remember(MARKUP, scope="shared")
    outsider.remember("The rival uses port 9999.")

    as_admin, as_viewer = Reader(ana).see("/"), Reader(vic).see("/")

    for private in (PORT, "amber", "Deploy the API", "bud"):
        assert private in as_admin and private not in as_viewer.replace("budget", "")
    assert "onerror" in as_viewer and MARKUP not in as_viewer and "9999" not in as_admin


def test_overview_costs_the_same_queries_for_few_and_many(ana, bud, mae):
    def add(caller, name):
        caller.remember_all([f"Note {number} of {name}" for number in range(4)])
        ok(caller.post("/facts", entity=name, key="colour", value="teal"))
        ok(caller.post("/relations", subject=name, predicate="uses", object="Postgres"))
        ok(caller.post("/procedures", slug=name, title=name, steps=["Build"]))
        ok(caller.post(f"/procedures/{name}/runs", outcome="success"))

    add(bud, "atlas")
    few = Reader(ana).queries("/")
    add(mae, "borealis")
    assert Reader(ana).queries("/") == few


def test_only_an_admin_makes_an_agents_key(ana, eli):
    assert "Make a key" not in Reader(eli).see("/")
    assert Reader(eli).post("/first-key", agent="bot").status_code == 403
    assert "no spaces" in Reader(ana).refusal("/first-key", agent="two words")


def test_newcomer_connects_an_agent_and_sees_its_memories_arrive(browse, address, ana):
    page = browse(ana)
    page.get_by_label("The agent's name").fill("support-bot")
    page.get_by_role("button", name="Make a key").click()
    key = page.locator("#snippet-key").inner_text()
    expect(page.locator("#snippet-curl")).to_contain_text(key)
    wait_for_live(page)
    assert faults(page) == []

    def store(content):
        headers, body = {"Authorization": f"Bearer {key}"}, {"content": content, "type": "world"}
        httpx.post(f"{address}/api/v1/memories", headers=headers, json=body, trust_env=False).raise_for_status()

    store(PORT)
    expect(page.locator("#arrival")).to_contain_text(PORT)
    expect(page.locator("#snippet-key")).to_have_text(key)

    page.get_by_role("link", name="Go to the overview").click()
    wait_for_live(page)
    store("Lunch is at noon.")
    expect(page.locator(".feed li").first).to_contain_text("Lunch is at noon.")
