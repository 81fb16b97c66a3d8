from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from facts.models import Entity, Fact
from tests.callers import ok
from tests.erase.residue import erase, states
from tests.facts.helpers import edges, entity, relate, sentences, tell, values

BOSS, BOSSES_BOSS = ("Ravi", "manager", "Tom Becker"), ("Tom", "manager", "Helen Okafor")
OTHER_TOM, BATH = ("Tom Smith", "location", "Leeds"), ("Tom", "location", "Bath")


def hear(caller, *statements, speaker="Ravi"):
    """Each from a memory of its own. Returns the first memory."""
    memories = [caller.remember(", ".join(each), speaker=speaker) for each in statements]
    for memory, statement in zip(memories, statements, strict=True):
        states(memory, *statement)
    return memories[0]


def path(caller, start, end, **query):
    return sentences(ok(caller.get("/graph/path", start=start, end=end, **query)))


def names(caller):
    return {each["name"] for each in ok(caller.get("/entities"))["results"]}


@pytest.mark.parametrize("statements", [(BOSS, BOSSES_BOSS), (BOSSES_BOSS, BOSS)])
def test_path_leads_through_a_first_name(bud, statements):
    hear(bud, *statements)
    assert path(bud, "Ravi", "Helen Okafor") == ["Ravi manager Tom Becker", "Tom Becker manager Helen Okafor"]


def test_first_name_is_not_resolved_across_two_candidates(bud):
    hear(bud, BOSS, OTHER_TOM, BOSSES_BOSS)
    assert path(bud, "Ravi", "Helen Okafor") == []


def test_second_bearer_takes_the_guess_away(bud):
    hear(bud, BOSS, BOSSES_BOSS, OTHER_TOM, BATH)
    assert entity(bud, "Tom Becker")["aliases"] == []
    assert values(bud, entity="Tom") == ["Bath"]


def test_removed_alias_is_not_guessed_again(bud):
    hear(bud, BOSS, BOSSES_BOSS)
    ok(bud.delete(f"/entities/{entity(bud, 'Tom')['id']}/aliases?alias=Tom"))
    hear(bud, BATH)
    assert entity(bud, "Tom")["name"] == "Tom"


def test_speaker_is_not_taken_for_a_namesake(bud):
    hear(bud, ("Tom Becker", "employer", "Bosch"), BATH, speaker="Tom")
    assert {"Tom", "Tom Becker"} <= names(bud)


def test_things_have_no_first_names(bud):
    memory = bud.remember("Notes")
    states(memory, "Redis Cluster", "port", "7000")
    states(memory, "Redis", "version", "7")
    assert names(bud) == {"Redis", "Redis Cluster"}


def test_value_is_an_edge_once_an_entity_has_that_name_or_alias(bud):
    fact = tell(bud, "atlas", "host", "DB 01")
    assert edges(bud) == set()
    tell(bud, "primary", "port", "5432")
    ok(bud.post(f"/entities/{entity(bud, 'primary')['id']}/aliases", alias="db01"))
    [edge] = ok(bud.get("/graph", entity="primary"))["edges"]
    assert (edge["id"], edge["kind"], edge["object"], edge["questioned_by"]) == (fact["id"], "fact", "primary", None)


def test_edge_follows_the_timeline(bud):
    tell(bud, "Ines", "boss", "Tom", valid_from="2024-01-01")
    tell(bud, "Ines", "boss", "Helen", valid_from="2025-01-01")
    assert edges(bud) == {"Ines boss Helen"}
    assert edges(bud, as_of="2024-06-01") == {"Ines boss Tom"}
    assert entity(bud, "Helen")["relation_count"] == 1


def test_value_links_only_into_the_scopes_that_are_read(bud, mae):
    tell(bud, "Ines", "city", "Graz")
    relate(mae, "Graz in Austria")
    assert edges(bud) == set()
    bud.grant("agent:mae")
    assert path(bud, "Ines", "Austria") == ["Ines city Graz", "Graz in Austria"]
    assert edges(bud, scope="agent:bud") == set()


def test_secret_own_name_and_placeholder_are_no_edges(bud):
    tell(bud, "Zorvex77x", "port", "22")
    tell(bud, "router", "password", "Zorvex77x")
    tell(bud, "Ines", "name", "Ines")
    tell(bud, "Ines", "manager", "none")
    assert edges(bud) == set()


def test_entity_that_is_only_a_value_goes_with_its_last_source(bud):
    first, second = bud.remember("One"), bud.remember("Two")
    states(first, "Ines", "manager", "Helen Okafor")
    states(second, "Ravi", "manager", "Helen Okafor")
    erase(bud, first)
    assert edges(bud) == {"Ravi manager Helen Okafor"}
    erase(bud, second)
    assert not Entity.objects.exists()


def test_erasing_a_full_name_leaves_the_first_name(bud):
    erase(bud, hear(bud, BOSS, BOSSES_BOSS))
    assert names(bud) == {"Tom", "Helen Okafor"}


def test_erasing_an_entity_takes_the_facts_that_name_it(bud):
    tell(bud, "Ines", "manager", "Helen")
    bud.post(f"/entities/{entity(bud, 'Helen')['id']}/erase")
    assert values(bud, history=True) == []


def test_upgrade_links_stored_values(bud):
    tell(bud, "Ines", "manager", "Helen")
    Entity.objects.filter(name="Helen").delete()
    Fact.objects.update(value_name="")
    with connection.schema_editor() as editor:
        import_module("facts.migrations.0004_one_graph").link_values(apps, editor)
    assert edges(bud) == {"Ines manager Helen"}


def test_merge_joins_synonymous_keys(bud):
    tell(bud, "Bob", "city", "Leeds", valid_from="2024-01-01")
    tell(bud, "Robert", "location", "Bath", valid_from="2025-01-01")
    ok(bud.post(f"/entities/{entity(bud, 'Bob')['id']}/merge", into=entity(bud, "Robert")["id"]))
    assert (values(bud), values(bud, history=True)) == (["Bath"], ["Leeds", "Bath"])
