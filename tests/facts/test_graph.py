import pytest

from core import limits
from tests.callers import ok, refusal
from tests.facts.helpers import edges, entity, relate, relate_from_memory, sentences, tell

EMPTY = {"nodes": [], "edges": [], "truncated": False}


def names(graph):
    return [node["name"] for node in graph["nodes"]]


def test_opening_a_node_shows_its_links_in_both_directions(bud):
    relate(bud, "mill supplies Bakery", "Bakery supplies café", "farm supplies mill")
    assert edges(bud, entity=" bakéry") == {"mill supplies Bakery", "Bakery supplies café"}
    graph = ok(bud.get("/graph", entity="bakery", depth=2))
    assert {node["name"]: node["depth"] for node in graph["nodes"]} == {"Bakery": 0, "mill": 1, "café": 1, "farm": 2}


def test_cycle_is_walked_once(bud):
    ring = ["a feeds b", "b feeds c", "c feeds a", "b feeds a"]
    relate(bud, *ring)
    graph = ok(bud.get("/graph", entity="a", depth=limits.GRAPH_DEPTH))
    assert sorted(sentences(graph)) == sorted(ring)
    assert all(edge["scopes"] == ["agent:bud"] for edge in graph["edges"])
    assert not graph["truncated"]


def test_graph_is_read_as_of_a_moment(bud):
    relate(bud, "atlas uses Redis", valid_from="2025-01-01", valid_to="2025-06-01")
    relate(bud, "atlas uses Valkey", valid_from="2025-06-01")
    assert edges(bud, entity="atlas") == edges(bud) == {"atlas uses Valkey"}
    assert edges(bud, entity="atlas", as_of="2025-03-01") == {"atlas uses Redis"}


def test_hub_is_cut_without_crowding_out_the_others(bud, monkeypatch):
    relate(bud, "me knows quiet", "quiet owns cat", "me knows hub", *(f"hub serves n{n}" for n in range(8)))
    assert not ok(bud.get("/graph", entity="me", depth=2, limit=12))["truncated"]
    graph = ok(bud.get("/graph", entity="me", depth=2, limit=6))
    assert graph["truncated"] and len(graph["nodes"]) == 6 and "cat" in names(graph)
    monkeypatch.setattr(limits, "GRAPH_EDGES", 4)
    graph = ok(bud.get("/graph", entity="hub"))
    assert graph["truncated"] and len(graph["edges"]) == 4


def test_with_no_entity_the_most_connected_part_comes_first(bud):
    assert ok(bud.get("/graph")) == EMPTY
    relate(bud, "a feeds b", "b feeds c", "c feeds a", "x feeds y")
    assert len(edges(bud)) == 4
    graph = ok(bud.get("/graph", limit=3))
    assert sorted(names(graph)) == ["a", "b", "c"] and graph["truncated"]


def test_unknown_entity_has_an_empty_graph_and_an_unlinked_one_stands_alone(bud):
    tell(bud, "gate", "colour", "teal")
    assert ok(bud.get("/graph", entity="nobody")) == EMPTY
    assert names(ok(bud.get("/graph", entity="gate"))) == ["gate"]
    assert ok(bud.get("/graph", entity="gate", scope="./unwritten")) == EMPTY
    assert ok(bud.get("/graph", scope="./unwritten")) == EMPTY


def test_same_name_in_two_scopes_is_one_node(bud):
    relate(bud, "mill supplies Bakery")
    relate(bud, "MILL supplies bakery", "bakery supplies café", scope="shared")
    graph = ok(bud.get("/graph", entity="mill", depth=2))
    assert names(graph) == ["mill", "Bakery", "café"]
    assert sentences(graph) == ["mill supplies Bakery", "Bakery supplies café"]
    assert sorted(graph["edges"][0]["scopes"]) == ["agent:bud", "shared"]


def test_nothing_of_an_unreadable_scope_shows(bud, mae, outsider):
    relate(bud, "gate painted teal")
    for other in (mae, outsider):
        relate(other, "gate painted amber")
    relate(bud, "gate painted amber", scope="./customer")
    assert edges(bud) == edges(bud, entity="gate", depth=3) == {"gate painted teal"}
    assert ok(bud.get("/graph", entity="amber")) == ok(bud.get("/graph/path", start="teal", end="amber")) == EMPTY
    assert "amber" not in bud.get("/entities").text
    refusal(bud.get("/graph", scope="agent:mae"), 404)
    refusal(bud.get(f"/entities/{entity(mae, 'amber')['id']}"), 404)
    bud.grant("agent:mae")
    assert edges(bud, entity="gate") == {"gate painted teal", "gate painted amber"}


def test_entity_whose_source_is_forgotten_shows_nowhere_until_it_is_restored(bud):
    memory = relate_from_memory(bud, "Zorvex supplies gaskets")
    id = entity(bud, "Zorvex")["id"]
    bud.delete(f"/memories/{memory['id']}")
    assert ok(bud.get("/graph")) == ok(bud.get("/graph", entity="Zorvex")) == EMPTY
    assert ok(bud.get("/entities"))["results"] == []
    refusal(bud.get(f"/entities/{id}"), 404)
    ok(bud.post(f"/memories/{memory['id']}/restore"))
    assert edges(bud, entity="Zorvex") == {"Zorvex supplies gaskets"}


def test_path_is_a_shortest_one_in_order_whichever_way_edges_point(bud):
    relate(bud, "a to b", "c to b", "c to d", "a to p", "p to q", "q to r", "r to d", "x to y")
    graph = ok(bud.get("/graph/path", start="a", end="d"))
    assert (names(graph), sentences(graph)) == (["a", "b", "c", "d"], ["a to b", "c to b", "c to d"])
    assert ok(bud.get("/graph/path", start="a", end="d", depth=3)) == graph
    assert ok(bud.get("/graph/path", start="a", end="d", depth=2)) == EMPTY
    assert ok(bud.get("/graph/path", start="a", end="x")) == EMPTY
    assert names(ok(bud.get("/graph/path", start="a", end="A"))) == ["a"]


def test_search_for_a_path_says_when_it_was_cut(bud, monkeypatch):
    relate(bud, *(f"hub serves n{n}" for n in range(4)), "x to y")
    monkeypatch.setattr(limits, "PATH_EDGES", 2)
    assert ok(bud.get("/graph/path", start="hub", end="x")) == EMPTY | {"truncated": True}


@pytest.mark.parametrize("bad", [{"depth": 99}, {"depth": "deep"}, {"as_of": "sometime"}, {"limit": 0}])
def test_bad_parameter_is_named(bud, bad):
    assert refusal(bud.get("/graph", entity="a", **bad))["fields"].keys() == bad.keys()
