from playwright.sync_api import expect

from tests.callers import ok, run_worker
from tests.dashboard.browser import MARKUP, Reader, faults
from tests.erase.residue import residue, supersede

MARTA = "Marta Zorblatt"


def test_in_a_browser_a_person_is_previewed_and_erased(browse, eli, bud):
    ok(eli.post("/facts", entity=MARTA, key="diagnosis", value="diabetes", scope="shared"))
    ok(eli.post("/procedures", slug="refill", title="Refill", steps=[f"Ring {MARTA}"]))
    eli.remember("Zorby prefers mornings.", scope="./clinic")
    theirs = bud.remember(f"{MARTA} rang.", scope="shared")
    page = browse(eli, "/data/scopes")
    page.get_by_role("button", name="Erase a person").click()
    page.locator("#dialog [name=name]").fill(MARTA)
    page.get_by_label("Other names").fill("Zorby")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#dialog")).to_contain_text("You lack the right")
    assert faults(page) == []
    page.get_by_label("to confirm").fill("Marta")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.locator("#dialog")).to_contain_text("Nothing was erased")
    page.get_by_label("to confirm").fill(MARTA)
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erasing a person")).to_be_visible()
    run_worker()
    expect(page.locator("#results")).to_contain_text("Erased a person or other subject, with 1 memory")
    assert residue("diabetes") == residue("mornings") == set() and bud.memory(theirs)


def test_in_a_browser_the_count_follows_what_is_taken_along(browse, ana, bud):
    memory = bud.remember("The port is 1")
    for port in range(2, 8):
        memory = supersede(bud, memory, f"The port is {port}")
    Reader(ana).do("/memories/share", ids=memory["id"], how="copy", scope="shared")
    page = browse(ana, f"/memories/{memory['id']}")
    page.get_by_label("More", exact=True).click()
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("heading", name="Erase 7 memories").wait_for()
    page.get_by_label("Also erase 1 shared copy").check()
    page.get_by_role("heading", name="Erase 8 memories").wait_for()
    assert faults(page) == []
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erased 8 memories.")).to_be_visible()

    for scope in ("./marta", "./marta/orders"):
        bud.remember("Gaskets", scope=scope)
    page.goto("/data/scopes")
    page.get_by_label("Erase agent:bud/marta", exact=True).click()
    page.get_by_label("1 will stay").click()
    expect(page.locator("#dialog dl")).to_contain_text("Memories2")
    page.get_by_label("to confirm").fill("agent:bud/marta")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("The scope is being erased.")).to_be_visible()
    run_worker()
    assert ana.listed(scope="*") == []


def test_in_a_browser_an_entity_leads_to_erasing_its_name_everywhere(browse, ana):
    ok(ana.post("/facts", entity=MARTA, key="diagnosis", value="diabetes"))
    page = browse(ana, f"/facts/entities/{ok(ana.get('/entities'))['results'][0]['id']}")
    page.get_by_label("More", exact=True).first.click()
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("#dialog")).to_contain_text("1 fact and 0 relations")
    page.get_by_role("button", name="Erase the name everywhere").click()
    expect(page.get_by_label("to confirm")).to_be_visible()


def test_an_entity_and_a_procedure_are_erased_and_their_words_stay_text(ana):
    admin = Reader(ana)
    ok(ana.post("/facts", entity=MARKUP, key="supplier", value="Zorvex"))
    entity = f"/facts/entities/{ok(ana.get('/entities'))['results'][0]['id']}"
    procedure = f"/procedures/{ok(ana.post('/procedures', slug='ring', title='Ring', steps=['Ring Zorvex']))['id']}"
    for page in (admin.see(f"{entity}/erasing"), admin.do("/data/erase-subject/preview", name=MARKUP).text):
        assert "<img src=x" not in page and "&lt;img src=x" in page
    assert "1 version and 0 runs." in admin.see(f"{procedure}/erasing")
    for path in (entity, procedure):
        admin.do(f"{path}/erase")
    assert residue("Zorvex") == set()
