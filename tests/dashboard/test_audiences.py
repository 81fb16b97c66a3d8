"""Who sees what a person adds is plain and chosen, and what they keep private can be handed to agents."""

import re

import pytest
from playwright.sync_api import expect

from accounts.access import Actor
from accounts.access_matrix import closed_to_agents, readers_of
from accounts.models import Level, Principal, Scope
from tests.callers import ok
from tests.dashboard.browser import MARKUP, PHONE, Reader, faults
from tests.dashboard.test_decisions import PARTS
from tests.facts.helpers import set_city, spans, told, values

NOTE, DIARY = "The office closes at six.", "I am thinking of leaving."
# By its form: the action, what to send, and where an agent would find it.
FORMS = {
    "/memories/new": ("/memories/add", {"content": NOTE, "type": "world"}, "/memories"),
    "/decisions/new": ("/decisions/record", PARTS, "/memories"),
    "/facts/fact/new": ("/facts/fact/add", {"entity": "Ines", "key": "city", "value": "Graz"}, "/facts"),
    "/facts/relation/new": (
        "/facts/relation/add",
        {"subject": "Jo", "predicate": "knows", "object": "Al"},
        "/relations",
    ),
    "/procedures/new": ("/procedures/create", {"slug": "deploy", "title": "Deploy", "steps": "Push"}, "/procedures"),
    "/lexicon/new": ("/lexicon/add", {"term": "gasket", "related": "seal"}, "/lexicon"),
}
KINDS = dict(zip(FORMS, ["memories", "decisions", "facts", "facts", "procedures", "links"], strict=True))
LISTS = {"memories": "/memories", "decisions": "/decisions", "facts": "/facts", "procedures": "/procedures"}


def ticked(page):
    return re.findall(r'name="scope" value="([^"]*)" required checked', page)


def listed(reader, kind):
    page = reader.see("/sharing", kind=kind)
    sent = {name: re.findall(rf'name="{name}" value="([^"]+)"', page) for name in ("ids", "seen")}
    return sent | {"kind": kind, "scope": "shared"}


def count(caller, path):
    return len(ok(caller.get(path))["results"])


@pytest.mark.parametrize("form", FORMS)
def test_form_has_no_default_audience_and_stores_where_it_is_told(ana, bud, mae, form):
    reader, (action, sent, path) = Reader(ana), FORMS[form]
    assert ticked(page := reader.see(form)) == [] and "No agent can see it" in page and "Every agent" in page
    assert ticked(reader.see(form, scope="agent:bud")) == ["agent:bud"]
    for choice in ({}, {"scope": ""}):
        assert "Choose who" in reader.refusal(action, **sent, **choice, other_scope=" ")

    reader.do(action, **sent, scope="", other_scope="agent:bud")

    assert (count(bud, path), count(mae, path)) == (1, 0)


@pytest.mark.parametrize("form", FORMS)
def test_private_record_is_pointed_out_and_can_be_handed_to_agents(eli, bud, form):
    reader, (action, sent, path), kind = Reader(eli), FORMS[form], KINDS[form]
    section = LISTS.get(kind, "/lexicon")
    reader.do(action, **sent, scope="member:eli", other_scope="shared")
    assert count(bud, path) == 0 and "Your own scope holds 1 " in reader.see(section)
    assert "Your own scope holds" not in reader.see(section, scope="shared")

    reader.do("/sharing/move", **listed(reader, kind))

    assert count(bud, path) == count(eli, path) == 1 and "Your own scope holds" not in reader.see(section)


def test_only_own_records_are_moved_and_only_as_they_were_seen(ana, eli, bud):
    reader, theirs = Reader(ana), eli.remember(DIARY)["id"]
    mine = ana.remember(NOTE)["id"]
    sent = listed(reader, "memories")
    assert sent["ids"] == [mine]
    assert reader.refusal("/sharing/move", **sent | {"ids": [mine, theirs], "seen": [*sent["seen"], f"{theirs}/1"]})
    ok(ana.patch(f"/memories/{mine}", content=DIARY))
    assert "changed meanwhile" in reader.refusal("/sharing/move", **sent)
    assert bud.listed() == []


def test_moved_fact_keeps_its_details_leaves_its_history_and_replaces_nothing(eli, bud):
    reader = Reader(eli)
    ok(set_city(eli, "Wels", valid_from="2010-01-01"))
    ok(set_city(eli, "Graz", valid_from="2020-01-01", valid_to="2099-01-01", permanent=True))
    told(eli, "tea", key="drink")
    theirs = ok(set_city(bud, "Linz", scope="shared"))
    assert "another value" in reader.refusal("/sharing/move", **listed(reader, "facts"))
    bud.delete(f"/facts/{theirs['id']}")

    reader.do("/sharing/move", **listed(reader, "facts"))

    assert spans(bud) == [("Graz", "2020-01-01", "2099-01-01")] and ok(bud.get("/facts"))["results"][0]["permanent"]
    assert values(eli, scope=".") == ["tea"]


def test_readers_are_those_whom_the_gate_lets_in(team, ana, eli, vic, bud, mae):
    for caller in (bud, eli):
        caller.remember(NOTE, scope="./one")
    mae.grant("agent:bud/*"), vic.grant("agent:bud"), eli.grant("ops", Level.WRITE), bud.grant("member:eli/*")
    closed = set(closed_to_agents(team))
    for scope in Scope.objects.filter(team=team):
        let_in = {each for each in Principal.objects.filter(team=team) if Actor(each).may(Level.READ, scope.pk)}
        assert set(readers_of(scope)) == let_in, scope
        assert (scope in closed) == all(each.kind == "member" for each in let_in), scope


def test_readers_are_named_only_for_a_scope_that_one_may_write(ana, eli, bud, mae):
    mae.grant("agent:bud/*")
    said = Reader(ana).see("/sharing/readers", other_scope="agent:bud/new")
    assert "agents bud and mae can see it by asking for this sub-scope" in said
    editor = Reader(eli)
    assert editor.see("/sharing/readers", scope="agent:bud") == editor.see("/sharing/readers", scope="agent:nobody")


def test_own_scope_that_an_agent_holds_is_not_called_hidden(eli, bud):
    path, reader = f"/memories/{eli.remember(NOTE)['id']}", Reader(eli)
    assert "hidden from agents" in reader.see("/memories") and "No agent can recall" in reader.see(path)
    bud.grant("member:eli")
    assert not re.search("hidden from agents|no agent can", reader.see("/memories") + reader.see(path), re.I)
    assert "The agent bud can see it" in reader.see("/memories/new")


def test_in_a_browser_a_note_waits_for_its_audience_and_a_private_one_is_handed_over(browse, ana, bud):
    ana.remember_all([DIARY, MARKUP])
    page = browse(ana, "/memories")
    page.get_by_role("button", name="Add memory").click()
    page.get_by_label("Content").fill(NOTE)
    page.get_by_role("button", name="Store").click()
    expect(page.locator("[name=scope]:invalid").first).to_be_focused()
    page.get_by_label("Another scope").check()
    page.get_by_label("Name of the scope").fill("agent:bud")
    expect(page.locator(".readers")).to_contain_text("The agent bud can see it")
    assert faults(page) == []
    page.get_by_label("Private").check()
    page.get_by_role("button", name="Store").click()
    expect(page.locator("#private-note")).to_contain_text("3 memories")

    page.get_by_role("link", name="Hand to agents").click()
    page.get_by_label("All on this page").check()
    page.get_by_label(DIARY).uncheck()
    page.get_by_label("The whole team").check()
    assert faults(page) == []
    page.get_by_role("button", name="Move").click()
    expect(page.locator("[name=ids]")).to_have_count(1)
    assert set(bud.listed()) == {NOTE, MARKUP}

    page.set_viewport_size(PHONE)
    assert faults(page) == []
    page.get_by_role("link", name="Open").click()
    page.get_by_role("button", name="Hand to agents").click()
    expect(page.locator(".readers")).to_contain_text("Every agent")
