"""Neighbourhoods and paths. Both walk a whole hop at a time and visit no node twice, so cycles cost nothing."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from accounts.access import Actor
from core import limits
from facts.edges import Edges, NodeKey, Relation


@dataclass(frozen=True)
class Node:
    id: uuid.UUID
    name: str
    # Hops from where the walk began, if it began anywhere.
    depth: int | None


@dataclass(frozen=True)
class Edge:
    subject: str
    object: str
    relation: Relation
    scopes: list[str]


@dataclass(frozen=True)
class Graph:
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    truncated: bool = False


def neighbourhood(
    actor: Actor,
    entity: str | None = None,
    *,
    depth: int = 1,
    as_of: datetime | None = None,
    known_at: datetime | None = None,
    scopes: Sequence[str] | None = None,
    most_nodes: int = limits.GRAPH_NODES,
) -> Graph:
    """What lies within `depth` hops of an entity, in either direction. With no entity, the most connected part."""
    edges = Edges(actor, scopes, as_of, known_at)
    drawing = _Drawing(most_nodes)
    if entity is None:
        drawing.add(edges.densest(drawing.wanted), None)
        return drawing.finish(edges)
    frontier = edges.named(entity)
    drawing.truncated = len(frontier) > most_nodes
    frontier = frontier[:most_nodes]
    drawing.depths = dict.fromkeys(frontier, 0)
    done: list[NodeKey] = []
    for hop in range(1, depth + 1):
        if not frontier or drawing.truncated:
            break
        drawing.add(edges.around(frontier, done, drawing.wanted), hop)
        done += frontier
        frontier = [key for key, reached_at in drawing.depths.items() if reached_at == hop]
    return drawing.finish(edges)


def path(
    actor: Actor,
    start: str,
    end: str,
    *,
    depth: int = limits.GRAPH_DEPTH,
    as_of: datetime | None = None,
    known_at: datetime | None = None,
    scopes: Sequence[str] | None = None,
) -> Graph:
    """A shortest path of at most `depth` hops, whichever way its edges point. Empty where there is none."""
    edges = Edges(actor, scopes, as_of, known_at)
    forward, backward = _Side(edges.named(start)), _Side(edges.named(end))
    # Walking from both ends, and always from the narrower one, a hub between them need not be opened at all.
    for _ in range(depth):
        if forward.meets(backward) or not (forward.frontier and backward.frontier):
            break
        min(forward, backward, key=lambda side: (len(side.frontier), len(side.done))).advance(edges)
    drawing = _Drawing(limits.GRAPH_NODES, truncated=forward.truncated or backward.truncated)
    if middle := forward.meets(backward):
        (keys_before, steps_before), (keys_after, steps_after) = forward.back_from(middle), backward.back_from(middle)
        drawing.depths = {key: hop for hop, key in enumerate([*reversed(keys_before), middle, *keys_after])}
        drawing.relations = [*reversed(steps_before), *steps_after]
    return drawing.finish(edges)


@dataclass
class _Drawing:
    """The part of the graph that an answer has room for."""

    most_nodes: int
    depths: dict[NodeKey, int | None] = field(default_factory=dict)
    relations: list[Relation] = field(default_factory=list)
    truncated: bool = False

    @property
    def wanted(self) -> int:
        """One more than fits, which shows whether anything was left out."""
        return limits.GRAPH_EDGES - len(self.relations) + 1

    def add(self, relations: Iterable[Relation], depth: int | None) -> None:
        for relation in relations:
            new = {key: depth for key in relation.ends if key not in self.depths}
            if len(self.depths) + len(new) > self.most_nodes or len(self.relations) == limits.GRAPH_EDGES:
                self.truncated = True
            else:
                self.depths |= new
                self.relations.append(relation)

    def finish(self, edges: Edges) -> Graph:
        behind = edges.entities(self.depths)
        nodes = {key: Node(oldest.uid, oldest.name, self.depths[key]) for key, (oldest, *_) in behind.items()}
        drawn: dict[tuple[str, str, str], Edge] = {}
        for relation in self.relations:
            subject, object = relation.ends
            # An end is missing only if it was merged or erased during the walk.
            if subject in nodes and object in nodes:
                edge = Edge(nodes[subject].name, nodes[object].name, relation, [])
                drawn.setdefault((subject, relation.predicate_digest, object), edge).scopes.append(relation.scope)
        return Graph(list(nodes.values()), list(drawn.values()), self.truncated)


class _Side:
    """The search for a path from one of its ends."""

    def __init__(self, frontier: list[NodeKey]) -> None:
        self.frontier = frontier
        self.done: list[NodeKey] = []
        self.came_by: dict[NodeKey, tuple[NodeKey, Relation] | None] = dict.fromkeys(frontier)
        self.truncated = False

    def advance(self, edges: Edges) -> None:
        relations = edges.around(self.frontier, self.done, limits.PATH_EDGES + 1)
        self.truncated |= len(relations) > limits.PATH_EDGES
        near = set(self.frontier)
        self.done += self.frontier
        self.frontier = []
        for relation in relations[: limits.PATH_EDGES]:
            for here, there in (relation.ends, relation.ends[::-1]):
                if here in near and there not in self.came_by:
                    self.came_by[there] = here, relation
                    self.frontier.append(there)

    def meets(self, other: "_Side") -> NodeKey | None:
        return next((key for key in self.came_by if key in other.came_by), None)

    def back_from(self, key: NodeKey) -> tuple[list[NodeKey], list[Relation]]:
        keys, steps = [], []
        while came_by := self.came_by[key]:
            key, step = came_by
            keys.append(key)
            steps.append(step)
        return keys, steps
