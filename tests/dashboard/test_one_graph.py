from tests.callers import ok
from tests.dashboard.browser import Reader
from tests.facts.helpers import entity, set_city, tell, told, values


def page_of(caller, name):
    return f"/facts/entities/{entity(caller, name)['id']}"


def test_value_is_a_link_on_both_pages(eli):
    tell(eli, "Ines", "manager", "Helen Okafor")
    ines, helen = page_of(eli, "Ines"), page_of(eli, "Helen Okafor")
    assert helen in Reader(eli).see(ines)
    assert ines in Reader(eli).see(helen)
    assert "The path" in Reader(eli).see("/facts/graph", entity="Ines", to="Helen")


def test_merge_dialog_puts_likely_matches_first(eli):
    for name in ("Aaron", "Tom Becker", "Tom Beckre", "T. Becker"):
        tell(eli, name, "city", "Leeds")
    likely, others = Reader(eli).see(f"{page_of(eli, 'Tom Becker')}/merging").split("Others")
    assert "Tom Beckre" in likely and "T. Becker" in likely
    assert "Aaron" in others


def test_toast_undoes_a_decision(eli):
    ok(set_city(eli, "Graz"))
    told(eli, "Linz")
    reader, [conflict] = Reader(eli), ok(eli.get("/facts/conflicts"))["results"]
    reader.do(reader.do(f"/inbox/statements/{conflict['id']}/accept").json()["url"])
    assert values(eli) == ["Graz"]


def test_questioned_fact_never_looks_plainly_current(eli):
    earlier, later = told(eli, "Bosch", key="employer"), eli.remember("Ines handed in her notice.")
    ok(eli.post(f"/memories/{earlier['id']}/mark-updated", by=later["id"]))
    assert ok(eli.get("/graph"))["edges"][0]["questioned_by"] == later["id"]
    for path in ("/facts", "/facts/graph", page_of(eli, "Ines"), page_of(eli, "Bosch")):
        page = Reader(eli).see(path)
        assert "Questioned" in page and f"/memories/{later['id']}" in page
