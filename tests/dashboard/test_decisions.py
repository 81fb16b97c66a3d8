from playwright.sync_api import expect

from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, faults

PARTS = {"choice": "Use Postgres", "context": "We need a store", "rationale": "One system to back up"}


def decide(caller, **fields):
    return ok(caller.post("/decisions", **PARTS | {"scope": "shared"} | fields))


def test_search_reads_the_alternatives_and_plain_decisions_are_listed_too(ana):
    decide(ana, alternatives=[{"option": "SQLite", "rejected": "One writer"}])
    plain = ana.remember("We ship on Tuesdays", type="decision")
    reader = Reader(ana)
    found = reader.see("/decisions", q="sqli WRITER")
    assert "Use Postgres" in found and "Tuesdays" not in found
    assert all("Tuesdays" in reader.see(f"/decisions{end}") for end in ("", f"/{plain['id']}/revision"))


def test_revision_keeps_scope_tags_and_sources_and_the_earlier_one_is_in_its_chain(ana):
    source = ana.remember("Backups took all night", scope="shared")
    old = decide(ana, refs=[source["id"]], tags=["a, b"])
    reader, path = Reader(ana), f"/decisions/{old['id']}/revise"
    assert "option" in reader.refusal(path, **PARTS, option=[""], rejected=["Slow"])
    went = reader.do(path, **PARTS | {"choice": "Use MySQL"}, tags="a, b", refs="").headers["HX-Redirect"]
    shown = reader.see(went)
    assert all(words in shown for words in ("replaces", "Use Postgres", "builds on", "Backups took all night"))
    [new] = ok(ana.get("/memories", type="decision", scope="shared"))["results"]
    assert new["tags"] == old["tags"]
    assert "Use Postgres" in reader.see("/decisions", show="superseded")
    assert "superseded" in reader.refusal(path, **PARTS)


def test_viewer_has_no_controls_and_sees_no_private_link(ana, vic, bud):
    shared = decide(ana)
    private = decide(bud, choice="A secret", scope=bud.principal.handle, refs=[shared["id"]])
    for path in ("/decisions", f"/decisions/{shared['id']}"):
        assert all(words in Reader(ana).see(path) for words in ("cited by", "A secret", 'hx-get="/decisions/'))
        assert not any(words in Reader(vic).see(path) for words in ("cited by", "A secret", 'hx-get="/decisions/'))
    assert Reader(vic).client.get(f"/decisions/{private['id']}").status_code == 404
    for path in ("/decisions/record", f"/decisions/{shared['id']}/revise"):
        assert Reader(vic).post(path, **PARTS, scope="shared").status_code == 403


def test_stored_text_is_never_markup(ana):
    marked = dict.fromkeys([*PARTS, "tradeoffs", "title"], MARKUP)
    old = decide(ana, **marked)
    new = decide(ana, **marked, tags=[MARKUP], alternatives=[{"option": MARKUP}], supersedes=old["id"])
    for end in ("", f"/{new['id']}", f"/{new['id']}/revision"):
        shown = Reader(ana).see(f"/decisions{end}")
        assert "&lt;img" in shown and MARKUP not in shown


def test_queries_do_not_grow_with_decisions(ana):
    first, reader = decide(ana), Reader(ana)
    few = reader.queries("/decisions")
    for number in range(4):
        decide(ana, choice=f"Choice {number}", refs=[first["id"]])
    assert reader.queries("/decisions") == few


def test_decision_is_recorded_with_its_alternatives_and_revised(browse, ana):
    page = browse(ana, "/decisions")
    dialog = page.locator("#dialog")
    page.get_by_role("button", name="Record a decision").click()
    for name, text in PARTS.items():
        dialog.get_by_label(name).fill(text)
    for option in ("SQLite", "Redis"):
        dialog.get_by_role("button", name="Add an alternative").click()
        page.keyboard.type(option)
        page.keyboard.press("Tab")
        page.keyboard.type("No vectors")
    assert faults(page) == []
    dialog.get_by_label("Private").check()
    dialog.get_by_role("button", name="Record").click()
    page.get_by_role("button", name="Revise").click()
    dialog.get_by_label("Choice").fill("Use Postgres 17")
    dialog.get_by_role("button", name="Remove").first.click()
    dialog.get_by_role("button", name="Save the revision").click()
    expect(page.locator("#chain")).to_contain_text("replaces Use Postgres")
    [new] = ana.get("/memories", type="decision").json()["results"]
    assert new["decision"]["alternatives"] == [{"option": "Redis", "rejected": "No vectors"}]


def test_search_goes_by_what_was_said_and_not_by_labels_or_punctuation(ana):
    decide(ana, rationale="It is cheaper", tags=["Billing"], alternatives=[{"option": "C++", "rejected": "Slow"}])
    decide(ana, choice="Use a larger context")
    for query in ("cheaper?", "why is it “cheaper”?", "#billing", "c++"):
        found = Reader(ana).see("/decisions", q=query)
        assert "Use Postgres" in found and "a larger context" not in found, query
    assert "a larger context" in Reader(ana).see("/decisions", q="context")
    assert not any("Use Postgres" in Reader(ana).see("/decisions", q=q) for q in ("context", "rejected", "decision"))


def test_saving_unchanged_makes_no_version(ana):
    old = decide(ana, context="One\nTwo", title="Store", tags=["db"], alternatives=[{"option": "SQLite"}])
    same = PARTS | {"context": "One\r\nTwo", "title": "Store", "tags": "db", "option": ["SQLite"], "rejected": [""]}
    Reader(ana).do(f"/decisions/{old['id']}/revise", **same, refs="", tradeoffs="")
    assert ana.memory(old)["state"] == "active"
    Reader(ana).do(f"/decisions/{old['id']}/revise", **same | {"tags": "db, ops"})
    assert ana.memory(old)["state"] == "superseded"


def test_the_memory_form_cannot_drop_parts_of_a_decision(ana):
    old = decide(ana, alternatives=[{"option": "SQLite", "rejected": "One writer"}])
    reader, text = Reader(ana), old["content"]
    slips = [f"Note\n{text}", text.replace("Alternative:", "Or:"), text.replace("  Rejected", "Rejected")]
    for verb in ("edit", "supersede"):
        path = f"/memories/{old['id']}/{verb}"
        assert all("lose parts" in reader.refusal(path, content=slip) for slip in slips)
        assert "lose its reasons" in reader.refusal(path, type="world")
    reader.do(
        f"/memories/{old['id']}/edit", content=text.replace("One writer", "A single writer").replace("\n", "\r\n")
    )
    assert ok(ana.get(f"/memories/{old['id']}/alternatives"))["results"] == [
        {"option": "SQLite", "rejected": "A single writer"}
    ]
