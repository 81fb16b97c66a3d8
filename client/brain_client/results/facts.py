"""Facts, relations and their graph."""

from datetime import datetime

from brain_client.results.record import Record


class FactSource(Record):
    by: str
    memory: str | None
    origin: str
    recorded_at: datetime


class Statement(Record):
    """It held from `valid_from`, and was known from `known_from`."""

    id: str
    scope: str
    valid_from: datetime | None
    valid_to: datetime | None
    known_from: datetime
    known_to: datetime | None
    category: str | None
    confidence: float
    permanent: bool
    sources: list[FactSource]
    confirmations: int
    # The id of a later memory that casts doubt on it.
    questioned_by: str | None


class Fact(Statement):
    entity: str
    key: str
    value: str


class Relation(Statement):
    subject: str
    predicate: str
    object: str


class FactStatistics(Record):
    facts: int
    relations: int
    entities: int
    permanent: int
    past: int
    upcoming: int
    mean_confidence: float | None
    categories: dict[str, int]
    conflicts: int
    held_for_review: int


class GraphNode(Record):
    id: str
    name: str
    depth: int | None


class GraphEdge(Record):
    id: str
    # `relation`, or `fact` where a value is the object.
    kind: str
    subject: str
    predicate: str
    object: str
    scopes: list[str]
    valid_from: datetime | None
    valid_to: datetime | None
    confidence: float
    questioned_by: str | None


class Graph(Record):
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    truncated: bool


class Entity(Record):
    id: str
    name: str
    aliases: list[str]
    scope: str
    fact_count: int
    relation_count: int
    created_at: datetime


class WaitingStatement(Record):
    """An extracted statement that is not asserted until somebody accepts it."""

    id: str
    entity: str
    key: str
    value: str
    ends: bool
    confidence: float
    sources: list[FactSource]


class FactConflict(WaitingStatement):
    """It contradicts either `fact` or `relation`."""

    fact: Fact | None
    relation: Relation | None
