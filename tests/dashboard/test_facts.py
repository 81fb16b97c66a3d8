import base64
import hashlib
import json
import re
from html import unescape

import pytest
from django.conf import settings
from django.utils import timezone
from playwright.sync_api import expect

from testkit.server import wait_until
from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader, faults, wait_for_live
from tests.facts.helpers import set_city, spans, told, values
from web.middleware import DIRECTIVES

TABS = ["/facts", "/facts/relations", "/facts/entities", "/facts/graph"]


def relate(caller, subject, object, predicate="uses", **fields):
    return ok(caller.post("/relations", subject=subject, predicate=predicate, object=object, **fields))


def page_of(caller, name):
    return f"/facts/entities/{ok(caller.get('/entities', name=name))['results'][0]['id']}"


def drawn(reader, **query):
    found = re.search(r'data-graph="([^"]*)"', reader.see("/facts/graph", **query))
    return {node["text"] for node in json.loads(unescape(found[1]))["nodes"]} if found else set()


def test_fact_is_added_edited_undone_ended_and_retracted(eli):
    reader = Reader(eli)
    blanks = {"valid_to": "", "confidence": ""}
    reader.do(
        "/facts/fact/add",
        entity="Ines",
        key="city",
        value="Graz",
        category="home",
        valid_from="2020-01-01T00:00",
        **blanks,
    )
    address = f"/facts/fact/{ok(eli.get('/facts'))['results'][0]['id']}"
    undo = reader.do(f"{address}/edit", value="Linz").json()
    assert values(eli, history="true", category="home") == ["Graz", "Linz"]
    reader.do(undo["url"])
    assert values(eli) == ["Graz"]
    assert "Value" in reader.refusal(f"{address}/edit", value=" ")
    assert "later than the start" in reader.refusal(f"{address}/end", valid_to="2019-01-01T00:00")
    reader.do(f"{address}/end", valid_to="2021-01-01T00:00")
    assert spans(eli) == [("Graz", "2020-01-01", "2021-01-01")]
    page = page_of(eli, "Ines")
    reader.do(f"{address}/retract")
    assert spans(eli) == []
    assert reader.client.get(page).url.startswith("/facts/entities?")


def test_relation_is_added_ended_and_retracted(eli):
    reader = Reader(eli)
    reader.do("/facts/relation/add", subject="atlas", predicate="uses", object="Redis", valid_to="2021-01-01T00:00")
    assert "Redis" not in reader.see("/facts/relations")
    assert "until <time" in reader.see("/facts/relations", history="true")
    assert "until <time" in reader.see(page_of(eli, "Redis"))
    address = f"/facts/relation/{relate(eli, 'atlas', 'Kafka')['id']}"
    reader.do(f"{address}/end", valid_to="")
    assert ok(eli.get("/relations"))["results"] == []
    reader.do(f"{address}/retract")
    assert spans(eli, "/relations") == [("Redis", None, "2021-01-01")]


def test_every_tab_answers_as_of_and_known_at(eli):
    reader = Reader(eli)
    ok(set_city(eli, "Graz", valid_from="2020-01-01"))
    ok(set_city(eli, "Linz", valid_from="2022-01-01"))
    wrong = relate(eli, "atlas", "Redis", valid_from="2022-01-01")
    believed = timezone.now().isoformat()
    past = reader.see("/facts", as_of="2021-01-01")
    assert "Graz" in past and "Linz" not in past and "data-edit" not in past
    assert re.search(r'href="/facts/graph\?[^"]*as_of=2021-01-01', past)
    for tab in TABS[1:]:
        assert "Redis" in reader.see(tab) and "Redis" not in reader.see(tab, as_of="2021-01-01")
    reader.do(f"/facts/relation/{wrong['id']}/retract")
    for tab in TABS[1:]:
        assert "Redis" in reader.see(tab, known_at=believed) and "Redis" not in reader.see(tab)
        assert reader.client.get(tab, {"as_of": "soon"}).status_code == 400


def test_search_finds_half_a_word(eli):
    ok(set_city(eli, "Klagenfurt"))
    ok(eli.post("/facts", entity="atlas", key="port", value="8443"))
    found = Reader(eli).see("/facts", q="klagen")
    assert "Klagenfurt" in found and "8443" not in found


def test_entity_page_links_to_sources_and_disputes(eli):
    memory = told(eli, "Graz", occurred_at="2020-01-01")
    ok(set_city(eli, "Linz", valid_from="2022-01-01"))
    page = page_of(eli, "Ines")
    shown = Reader(eli).see(page)
    assert f"/memories/{memory['id']}" in shown and "in dispute" not in shown
    bars = re.findall(r'<svg class="(\w+) fact" x="([\d.]+)%" width="([\d.]+)%"', shown)
    (new, begins, _), (old, left, width) = bars
    assert (new, old) == ("holds", "ended")
    assert float(left) + float(width) == pytest.approx(float(begins))
    told(eli, "Wels")
    assert Reader(eli).see(page).count("in dispute") == 1


def test_scopes_that_disagree_are_in_dispute_only_for_who_reads_both(ana, eli, bud):
    ok(set_city(eli, "Graz"))
    ok(set_city(bud, "Linz"))
    assert Reader(ana).see("/facts").count("in dispute") == 2
    assert "in dispute" not in Reader(eli).see("/facts")
    assert page_of(bud, "Ines") in Reader(ana).see(page_of(eli, "Ines"))
    assert page_of(bud, "Ines") not in Reader(eli).see(page_of(eli, "Ines"))


def test_aliases_and_merging(eli):
    reader = Reader(eli)
    relate(eli, "atlas", "Postgres")
    relate(eli, "billing", "PG")
    kept, merged = page_of(eli, "Postgres"), page_of(eli, "PG")
    reader.do(f"{kept}/aliases/add", alias="psql")
    assert page_of(eli, "psql") == kept
    reader.do(f"{kept}/aliases/remove", alias="psql")
    assert "merge them" in reader.refusal(f"{kept}/aliases/add", alias="pg")
    into = kept.rpartition("/")[2]
    assert into in reader.see(f"{merged}/merging", q="post")
    assert reader.do(f"{merged}/merge", into=into)["HX-Redirect"].startswith(kept)
    assert ok(eli.get(f"/entities/{into}"))["aliases"] == ["PG"]


def test_graph_draws_what_the_address_expands(eli):
    for subject, object in ["ab", "bc", "cd"]:
        relate(eli, f"node {subject}", f"node {object}")
    reader = Reader(eli)
    assert drawn(reader, entity="de a") == {"node a", "node b"}
    assert len(drawn(reader, entity="node a", open=["node c", "node b"])) == 4
    assert len(drawn(reader, entity="node a", open="node c")) == 2
    assert drawn(reader, entity="node b", to="node d") == {"node b", "node c", "node d"}


def test_viewer_has_no_controls_and_a_teammate_without_a_grant_sees_nothing(bud, vic, eli):
    address = f"/facts/fact/{ok(set_city(bud, 'Graz'))['id']}"
    page = page_of(bud, "Ines")
    vic.grant("agent:bud")
    for path in ("/facts", page, address):
        shown = Reader(vic).see(path, scope="agent:bud")
        assert "Graz" in shown and "hx-post" not in shown and "data-new" not in shown
    for path in (f"{address}/edit", f"{address}/end", f"{address}/retract", f"{page}/aliases/add"):
        assert Reader(vic).post(path, value="Linz", alias="I").status_code == 403
        assert Reader(eli).post(path, value="Linz", alias="I").status_code == 404
    for path in (page, address, "/facts/entities/nonsense", "/facts/fact/nonsense"):
        assert Reader(eli).client.get(path).status_code == 404
    assert values(bud) == ["Graz"]


def test_markup_stays_text_and_queries_do_not_grow_with_rows(eli):
    reader = Reader(eli)
    fact = ok(eli.post("/facts", entity=MARKUP, key=MARKUP, value=f"</textarea>{MARKUP}", category=MARKUP))
    relate(eli, MARKUP, "Redis", MARKUP)
    page = page_of(eli, MARKUP)
    reader.do(f"{page}/aliases/add", alias=f"{MARKUP}2")
    for path in [*TABS, page, f"{page}/merging", f"/facts/fact/{fact['id']}"]:
        assert "<img src=x" not in reader.see(path)
    few = [reader.queries(path) for path in [*TABS, page]]
    for number in range(5):
        ok(eli.post("/facts", entity=MARKUP, key=f"key {number}", value="value"))
        relate(eli, MARKUP, f"store {number}")
    assert [reader.queries(path) for path in [*TABS, page]] == few


def test_policy_allows_exactly_the_styles_that_the_graph_library_adds():
    script = (settings.BASE_DIR / "static/vendor/force-graph/force-graph.min.js").read_text()
    sheets = ["", *map(json.loads, re.findall(r'"\.(?:force-graph-container|float-tooltip-kap) [^"]*"', script))]
    hashes = [f"'sha256-{base64.b64encode(hashlib.sha256(each.encode()).digest()).decode()}'" for each in sheets]
    assert DIRECTIVES["style-src"] == ["'self'", *hashes]


def test_editing_in_place_survives_what_others_change(browse, eli):
    ok(set_city(eli, "Graz", valid_from="2020-01-01"))
    page = browse(eli, "/facts")
    wait_for_live(page)
    field = page.get_by_label("city of Ines")
    page.get_by_role("button", name="Edit city").click()
    field.fill("Nowhere")
    field.press("Escape")
    expect(page.get_by_role("button", name="Edit city: Graz")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.type("Li")
    ok(set_city(eli, "Wels"))
    ok(eli.post("/facts", entity="atlas", key="port", value="8443"))
    expect(page.get_by_role("button", name="Edit port")).to_be_visible()
    page.keyboard.type("nz\n")
    expect(page.get_by_role("alert")).to_contain_text("Wels")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Edit city: Linz")).to_be_focused()
    assert values(eli, entity="Ines", history="true") == ["Graz", "Wels", "Linz"]

    page.get_by_label("As of").fill("2021-01-01")
    expect(page).to_have_url(re.compile("as_of=2021"))
    page.get_by_role("link", name="Ines").click()
    expect(page.locator("li.holds")).to_contain_text("Graz")
    assert faults(page) == []
    page.locator("li.holds").get_by_role("button", name="Details").click()
    page.get_by_role("button", name="Retract").click()
    page.locator("#confirm").get_by_role("button", name="Retract").click()
    expect(page.locator("li.holds")).to_have_count(0)


def test_graph_expands_by_click_and_by_keyboard(browse, eli):
    for subject, object in [("atlas", MARKUP), (MARKUP, "Redis"), ("Redis", "disk")]:
        relate(eli, subject, object)
    page = browse(eli, "/facts/graph?entity=atlas")
    listed = page.locator(".drawn-entities li")
    page.wait_for_function("() => document.querySelector('entity-graph').drawing?.graphData().nodes[1]?.x")

    def hover():
        place = page.locator("entity-graph").evaluate(
            """({drawing}, text) => {
                const {x, y} = drawing.graphData().nodes.find(node => node.text === text);
                return drawing.graph2ScreenCoords(x, y);
            }""",
            MARKUP,
        )
        page.locator("entity-graph canvas").hover(position=place)
        return page.locator("canvas.clickable").count()

    wait_until(hover)
    assert page.locator("entity-graph img").count() == 0
    page.mouse.down()
    page.mouse.up()
    expect(listed).to_have_count(3)
    page.get_by_role("link", name="Expand Redis").press("Enter")
    expect(page.get_by_role("link", name="Collapse Redis")).to_be_focused()
    page.reload()
    expect(listed).to_have_count(4)
    page.go_back()
    expect(listed).to_have_count(3)
    page.get_by_label("As of").fill("2001-01-01")
    expect(listed).to_have_count(1)
    page.get_by_label("As of").fill("")
    expect(listed).to_have_count(3)
    page.get_by_role("link", name="Open its page").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)


def test_as_of_is_a_whole_day_unless_the_address_gives_a_time(ana):
    ok(ana.post("/facts", entity="Ines", key="city", value="Graz", valid_from="2021-01-01T12:00:00Z"))
    day, morning = (Reader(ana).see("/facts", as_of=moment) for moment in ("2021-01-01", "2021-01-01T09:00"))
    assert "Graz" in day and 'type="date" name="as_of" value="2021-01-01"' in day
    assert "Graz" not in morning and 'name="as_of" value="2021-01-01T09:00"' in morning
