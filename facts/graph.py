"""Graph queries: neighbourhoods and paths, a whole hop at a time. A node is a name, so one name in two scopes is
one node. An edge is a relation, or a fact whose value names an entity (see `facts.links`).
"""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from django.utils import timezone

from accounts.access import Actor
from core import limits
from core.database import fetch, subquery
from facts.doubts import questioned
from facts.links import is_secret, shown_names, spoken_of
from facts.models import Entity, Fact, Name
from facts.names import name_digest

# The `name_digest` of an entity's own name.
NodeKey = str

_RELATIONS_SQL = """
    SELECT f.id, f.uid, f.scope_id, f.valid_from, f.valid_to, f.confidence,
        s.entity_id, s.object_id, s.key, s.key_digest
    FROM facts f JOIN facts_slot s ON s.id = f.slot_id WHERE s.object_id IS NOT NULL
    UNION ALL
    SELECT f.id, f.uid, f.scope_id, f.valid_from, f.valid_to, f.confidence,
        s.entity_id, n.entity_id, s.key, s.key_digest
    FROM facts f JOIN facts_slot s ON s.id = f.slot_id JOIN names n ON n.digest = f.value_name
    WHERE NOT EXISTS (SELECT FROM facts_name own WHERE own.entity_id = s.entity_id AND own.digest = f.value_name)
        AND (n.scope_id = f.scope_id OR NOT EXISTS (
            SELECT FROM names nearer
            WHERE nearer.digest = f.value_name AND (nearer.scope_id = f.scope_id OR nearer.id < n.id)
        ))
"""
# Each node gets its first edge before any gets its second, so that a hub cannot crowd out the others.
_AROUND_SQL = """
    SELECT *, row_number() OVER (PARTITION BY near ORDER BY confidence DESC, id DESC) AS place FROM (
        SELECT *, entity_id AS near FROM relations WHERE entity_id = ANY(%(near)s::bigint[])
        UNION ALL
        SELECT *, object_id FROM relations
        WHERE object_id = ANY(%(near)s::bigint[]) AND entity_id <> ALL(%(near)s::bigint[])
    ) touching WHERE entity_id <> ALL(%(done)s::bigint[]) AND object_id <> ALL(%(done)s::bigint[])
"""
# An edge is as central as the less connected of its ends.
_DENSEST_SQL = """
    SELECT *, row_number() OVER (ORDER BY lesser DESC, greater DESC, id DESC) AS place FROM (
        SELECT DISTINCT ON (id) *, max(degree) OVER (PARTITION BY id) AS greater, degree AS lesser FROM (
            SELECT r.*, count(*) OVER (PARTITION BY near) AS degree
            FROM relations r, LATERAL (VALUES (entity_id), (object_id)) ends (near)
        ) each_end ORDER BY id, degree
    ) rated
"""
_ROWS_SQL = """
    WITH facts (id, uid, slot_id, scope_id, valid_from, valid_to, confidence, value_name) AS NOT MATERIALIZED ({facts}),
        names (id, entity_id, scope_id, digest) AS NOT MATERIALIZED ({names}),
        relations AS NOT MATERIALIZED ({relations})
    SELECT r.uid, (SELECT name FROM facts_entity WHERE id = r.entity_id), r.key,
        (SELECT name FROM facts_entity WHERE id = r.object_id), r.key_digest,
        (SELECT name FROM accounts_scope WHERE id = r.scope_id), r.valid_from, r.valid_to, r.confidence,
        r.id, (SELECT value FROM facts_fact WHERE id = r.id)
    FROM ({chosen} ORDER BY place, id DESC LIMIT %(most)s) r ORDER BY r.place, r.id DESC
"""


@dataclass(frozen=True)
class Relation:
    """One scope's word for an edge."""

    uid: uuid.UUID
    subject: str
    predicate: str
    object: str
    predicate_digest: str
    scope: str
    valid_from: datetime
    valid_to: datetime | None
    confidence: float
    fact_id: int
    # Empty unless the edge is a fact.
    value: str

    @property
    def kind(self) -> str:
        return "fact" if self.value else "relation"

    @cached_property
    def ends(self) -> tuple[NodeKey, NodeKey]:
        return name_digest(self.subject), name_digest(self.object)


class Edges:
    """The relations that held at one moment, in the scopes of one read."""

    def __init__(
        self, actor: Actor, scopes: Sequence[str] | None, as_of: datetime | None, known_at: datetime | None = None
    ) -> None:
        self._place: dict[str, Any] = {"team": actor.team.pk, "scope__in": actor.scopes_to_read(scopes, field="scope")}
        self._facts = Fact.objects.filter(**self._place).known(known_at).holding(as_of or known_at or timezone.now())
        self._names = shown_names(self._place["scope__in"], known_at).filter(team=actor.team)
        self._known_at = known_at
        self._ids: dict[NodeKey, list[int]] = {}
        self._spellings: dict[str, str] = {}

    def named(self, name: str) -> list[NodeKey]:
        """By a name or an alias. An alias can stand for different names in different scopes."""
        return list(dict.fromkeys(name_digest(entity.name) for entity in self._called([name_digest(name)])))

    def entities(self, keys: Collection[NodeKey]) -> dict[NodeKey, list[Entity]]:
        """Those behind each node, oldest first."""
        found = defaultdict(list)
        for entity in self._called(keys):
            found[name_digest(entity.name)].append(entity)
        return {key: found[key] for key in keys if key in found}

    def around(self, near: Collection[NodeKey], done: Collection[NodeKey], most: int) -> list[Relation]:
        """What leads to or from the `near` nodes, except from those that are `done`."""
        found = self.entities([key for key in near if key not in self._ids])
        self._ids |= {key: [entity.pk for entity in entities] for key, entities in found.items()}
        near_ids, done_ids = ([pk for key in keys for pk in self._ids.get(key, ())] for keys in (near, done))
        return self._read(_AROUND_SQL, near=near_ids, done=done_ids, most=most) if near_ids else []

    def densest(self, most: int) -> list[Relation]:
        return self._read(_DENSEST_SQL, most=most) if self._place["scope__in"] else []

    def _called(self, digests: Collection[str]) -> list[Entity]:
        names = Name.objects.filter(digest__in=digests, **self._place)
        entities = Entity.objects.filter(pk__in=list(names.values_list("entity", flat=True)))
        return list(spoken_of(entities, self._known_at).order_by("pk"))

    def _read(self, chosen: str, **params: object) -> list[Relation]:
        facts = self._facts.values("pk", "uid", "slot", "scope", "valid_from", "valid_to", "confidence", "value_name")
        names = self._names.values("pk", "entity", "scope", "digest")
        sql = _ROWS_SQL.format(facts=subquery(facts), names=subquery(names), relations=_RELATIONS_SQL, chosen=chosen)
        found = [Relation(*row) for row in fetch(sql, params)]
        found = [each for each in found if not (each.value and is_secret(each.predicate, each.value))]
        # One spelling of a predicate in one answer. In this order `depends_on` comes before `depends on`.
        for each in sorted(found, key=lambda each: each.predicate, reverse=True):
            self._spellings.setdefault(each.predicate_digest, each.predicate)
        return [replace(each, predicate=self._spellings[each.predicate_digest]) for each in found]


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
    # The id of a later memory that casts doubt on it.
    questioned_by: uuid.UUID | None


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
    drawing = _GraphBuilder(most_nodes)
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
    drawing = _GraphBuilder(limits.GRAPH_NODES, truncated=forward.truncated or backward.truncated)
    if middle := forward.meets(backward):
        (keys_before, steps_before), (keys_after, steps_after) = forward.back_from(middle), backward.back_from(middle)
        drawing.depths = {key: hop for hop, key in enumerate([*reversed(keys_before), middle, *keys_after])}
        drawing.relations = [*reversed(steps_before), *steps_after]
    return drawing.finish(edges)


@dataclass
class _GraphBuilder:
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
        facts = Fact.objects.filter(pk__in=[relation.fact_id for relation in self.relations])
        doubts = {pk: later.uid for pk, later in questioned(list(facts.select_related("slot__object"))).items()}
        for relation in self.relations:
            subject, object = relation.ends
            # An end is missing only if it was merged or erased during the walk.
            if subject in nodes and object in nodes:
                edge = Edge(nodes[subject].name, nodes[object].name, relation, [], doubts.get(relation.fact_id))
                scopes = drawn.setdefault((subject, relation.predicate_digest, object), edge).scopes
                if relation.scope not in scopes:
                    scopes.append(relation.scope)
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
