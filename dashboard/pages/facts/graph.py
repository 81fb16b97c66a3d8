"""The graph: where it starts, and around each entity that was expanded. All of that is in the address."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models.functions import Length
from django.http import HttpResponse
from rest_framework import serializers

from core import limits
from dashboard.page_request import PageRequest
from dashboard.pages.facts.moments import TimeFilter, url_at
from dashboard.views import page
from facts import graph
from facts.entities import list_entities
from facts.names import name_digest
from web.fields import Input, Text, Whole

# As many as can be read with their labels.
STARTING_NODES = 24
NODES_PER_EXPANSION = 40
# Each is a walk of its own. Beyond this, the one expanded longest ago is closed.
MOST_EXPANDED = 20


class GraphPageQuery(Input):
    entity = Text(limits.QUERY_CHARS, required=False, allow_blank=True)
    to = Text(limits.QUERY_CHARS, required=False, allow_blank=True)
    depth = Whole(1, limits.GRAPH_DEPTH, default=1)
    open = serializers.ListField(child=Text(limits.QUERY_CHARS), default=list)


@dataclass
class MergedGraph:
    """Several answers of `facts.graph` as one. Nodes go by the digest of their name, as they do there."""

    nodes: dict[str, graph.Node] = field(default_factory=dict)
    edges: dict[tuple[str, str, str], graph.Edge] = field(default_factory=dict)
    truncated: bool = False

    def add(self, part: graph.Graph) -> None:
        self.nodes = self.nodes | {name_digest(node.name): node for node in part.nodes}
        self.edges |= {(*edge.relation.ends, edge.relation.predicate_digest): edge for edge in part.edges}
        self.truncated |= part.truncated


@page
def explore(visit: PageRequest) -> HttpResponse:
    query, moments = visit.query(GraphPageQuery), TimeFilter.of(visit)
    start, end = (_completed(visit, query.get(name, "").strip(), moments) for name in ("entity", "to"))
    expanded = {name_digest(name): name for name in query["open"][-MOST_EXPANDED:]}
    drawing = _draw(visit, moments, start, end, query["depth"], expanded)
    nodes = [_node(visit, key, drawing, expanded) for key in drawing.nodes]
    chosen = next((key for key in (*reversed(expanded), name_digest(start)) if key in drawing.nodes), None)
    edges = [
        {
            "source": subject,
            "target": object,
            "text": edge.relation.predicate,
            "is_questioned": bool(edge.questioned_by),
            "edge": edge,
        }
        for (subject, object, _), edge in drawing.edges.items()
    ]
    return visit.render(
        "facts/graph.html",
        tab="graph",
        query=query,
        moments=moments,
        expanded=list(expanded.values()),
        is_path=bool(start and end),
        truncated=drawing.truncated,
        nodes=sorted(nodes, key=lambda node: node["text"].casefold()),
        edges=edges,
        chosen=next((node for node in nodes if node["id"] == chosen), None),
        drawn={
            "nodes": [{name: node[name] for name in ("id", "text", "is_open", "expand_url")} for node in nodes],
            "edges": [{name: edge[name] for name in ("source", "target", "text", "is_questioned")} for edge in edges],
            "chosen": chosen,
        },
    )


def _completed(visit: PageRequest, typed: str, moments: TimeFilter) -> str:
    """The name itself where an entity has it, or else the shortest name of one that it is a part of."""
    if not typed or list_entities(visit.actor, visit.scopes, name=typed, known_at=moments.known_at).exists():
        return typed
    similar = list_entities(visit.actor, visit.scopes, containing=typed, known_at=moments.known_at)
    return similar.order_by(Length("name"), "pk").values_list("name", flat=True).first() or typed


def _draw(
    visit: PageRequest, moments: TimeFilter, start: str, end: str, depth: int, expanded: dict[str, str]
) -> MergedGraph:
    actor, reading = visit.actor, {"scopes": visit.scopes, **moments.arguments}
    drawing = MergedGraph()
    if start and end:
        drawing.add(graph.path(actor, start, end, **reading))
    elif centre := start or end:
        drawing.add(graph.neighbourhood(actor, centre, depth=depth, most_nodes=NODES_PER_EXPANSION * depth, **reading))
    else:
        drawing.add(graph.neighbourhood(actor, most_nodes=STARTING_NODES, **reading))
    waiting = dict(expanded)
    # Around a named start only what can be reached is drawn, so closing a node closes what lay beyond it.
    while reached := [key for key in waiting if key in drawing.nodes or not (start or end)]:
        for key in reached:
            drawing.add(graph.neighbourhood(actor, waiting.pop(key), most_nodes=NODES_PER_EXPANSION, **reading))
    return drawing


def _node(visit: PageRequest, key: str, drawing: MergedGraph, expanded: dict[str, str]) -> dict[str, Any]:
    node = drawing.nodes[key]
    others = [name for other, name in expanded.items() if other != key]
    return {
        "id": key,
        "text": node.name,
        "is_open": key in expanded,
        "page_url": url_at(visit, "entity", node.id),
        "expand_url": _with_expanded(visit, [*others, node.name][-MOST_EXPANDED:]),
        "close_url": _with_expanded(visit, others),
    }


def _with_expanded(visit: PageRequest, names: list[str]) -> str:
    kept = {name: visit.request.GET.get(name) for name in ("entity", "to", "depth")}
    return url_at(visit, "fact-graph", open=names or None, **kept)
