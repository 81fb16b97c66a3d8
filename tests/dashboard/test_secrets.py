from playwright.sync_api import expect

from tests.callers import ok
from tests.dashboard.browser import Reader, faults
from tests.secrets.leaks import CARD, DATABASE, PASSWORD, PAYMENT, SETTING, leaks
from tests.secrets.test_masking import fill


def test_no_page_shows_a_secret_until_it_is_revealed(bud, ana):
    stored, reader = fill(bud), Reader(ana)
    decision = ok(bud.post("/decisions", choice=SETTING, context=PAYMENT, rationale=DATABASE))["id"]
    [fact] = ok(bud.get("/facts", key="password"))["results"]
    paths = [
        *("/", "/memories", "/facts", "/facts/graph", "/decisions", "/working", "/health", "/settings/audit"),
        *(f"/decisions/{decision}", f"/decisions/{decision}/revision", f"/facts/fact/{fact['id']}"),
        *(f"/memories/{memory['id']}{form}" for memory in stored for form in ("", "/editing", "/superseding")),
    ]
    assert [path for path in paths if leaks(reader.see(path))] == []
    assert not leaks(reader.see("/inbox", tab="secrets"))
    assert not leaks(reader.see("/recall", call="search", query="renewal"))
    assert CARD in reader.see(f"/secrets/memories/{stored[0]['id']}")
    assert PASSWORD in reader.see(f"/secrets/facts/{fact['id']}")


def test_a_dismissed_memory_leaves_the_inbox_until_its_text_changes(bud, ana):
    memory, reader = bud.remember(PAYMENT), Reader(ana)
    reader.do(f"/secrets/memories/{memory['id']}/dismiss")
    assert memory["id"] not in reader.see("/inbox", tab="secrets")
    assert bud.memory(memory)["content"] == PAYMENT
    ok(bud.patch(f"/memories/{memory['id']}", content=SETTING))
    assert memory["id"] in reader.see("/inbox", tab="secrets")


def test_a_secret_is_revealed_kept_through_an_edit_and_cut_out(browse, bud, ana):
    memory = bud.remember(PAYMENT)
    bud.remember(DATABASE)
    page = browse(ana, f"/memories/{memory['id']}")
    page.get_by_role("button", name="Reveal").click()
    expect(page.get_by_role("dialog")).to_contain_text(CARD)

    page.goto(f"/memories/{memory['id']}/editing")
    box = page.locator("textarea[name=content]")
    box.fill(box.input_value().replace("renewal", "upgrade"))
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.locator("form:has(textarea[name=content]) button.primary").click()
    assert bud.memory(memory)["content"] == PAYMENT.replace("renewal", "upgrade")

    page.goto("/inbox?tab=secrets")
    assert faults(page) == []
    page.locator(f"#secret-{memory['id']}").get_by_role("button", name="Cut out").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 memory")
    page.get_by_role("button", name="Cut out for good").click()
    expect(page.locator(f"#secret-{memory['id']}")).to_have_count(0)
    assert bud.memory(memory)["content"] == "My card is [removed: card number] for the upgrade."
