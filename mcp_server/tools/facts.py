"""Facts, and the relations between entities."""

from rest_framework import serializers

from accounts.access import Actor
from core import limits
from core.errors import Invalid, NotFound
from facts import edits, lookup
from facts.graph import neighbourhood
from facts.search import search_facts
from facts.serializers import (
    EndingSerializer,
    FactQuery,
    GraphQuery,
    GraphSerializer,
    NewFactSerializer,
    NewRelationSerializer,
    StatementDetailsSerializer,
    show_facts,
    show_relations,
)
from facts.serializers import given as among
from facts.statements import Statement
from mcp_server.tool import QUOTED, READ_SCOPE, WRITE_SCOPE, Answer, Effect, Given, borrowed, brief, scopes_in, tool
from web.fields import Text, Whole

_WHEN = borrowed(
    StatementDetailsSerializer,
    valid_from="ISO 8601: since when it holds. Default now.",
    valid_to="ISO 8601: when it stops holding, if known.",
    permanent="It has always held and always will, as a birthday does. Such facts are in every context.",
)
_HELD = ("valid_from", "valid_to", "permanent", "scope")


@tool(
    Effect.REPLACES,
    borrowed(
        NewFactSerializer, entity="Who or what, such as Mae.", key="Such as city or birthday.", value="", category=""
    )
    | _WHEN
    | WRITE_SCOPE,
)
def set_fact(actor: Actor, given: Given) -> Answer:
    """Set the one value of an entity's key. A new value closes the one before it, which stays as history."""
    category = given.get("category", "").strip()
    statement = Statement(given["entity"], given["key"], given["value"], category=category, **among(given, *_WHEN))
    return _set(actor, statement, given)


@tool(
    Effect.READS,
    borrowed(FactQuery, entity="A name or alias.", key="Such as city.")
    | {"query": (FactQuery._declared_fields["q"], "Search by words and meaning, where the entity or key is unknown.")}
    | borrowed(FactQuery, as_of="ISO 8601: what held then.", history="Past and future values too.")
    | {"n": (Whole(1, limits.RECALL_RESULTS, default=20), "How many at most.")}
    | READ_SCOPE,
)
def get_facts(actor: Actor, given: Given) -> Answer:
    """Look up facts: one value by entity and key, all about an entity, or a search. Current ones by default.
    One with `questioned_by` may be out of date: that later memory casts doubt on it."""
    filters, n = among(given, "entity", "key", "as_of", "history"), given["n"]
    facts = lookup.read_facts(actor, scopes_in(given), **filters).values_only()
    if "query" in given:
        found = search_facts(facts, given["query"], n + 1)
        rows, degraded = found.facts, found.degraded
    else:
        rows, degraded = list(facts.order_by(*lookup.BY_TIMELINE)[: n + 1]), []
    results = [
        brief(fact, "id", "entity", "key", "value", "questioned_by", *_HELD) for fact in show_facts(actor, rows[:n])
    ]
    notes = {"truncated": len(rows) > n, "degraded": degraded}
    return {**QUOTED, "results": results, **brief(notes, *notes)}


@tool(
    Effect.REPLACES,
    {"id": (Text(64), "The full id, from get_facts or graph.")}
    | borrowed(EndingSerializer, valid_to="ISO 8601: when it stopped holding. Default now.")
    | {"retract": (serializers.BooleanField(default=False), "It was never true, so the value before it returns.")},
)
def end_fact(actor: Actor, given: Given) -> Answer:
    """Say that a fact or relation no longer holds, or with `retract` that it never did. Where there is a new value,
    set_fact is enough."""
    id = given["id"]
    if given["retract"] and "valid_to" in given:
        raise Invalid.field("valid_to", "What never held has no end. Give this or `retract`, not both.")
    is_relation = _is_relation(actor, id)
    if given["retract"]:
        edits.retract(actor, id, is_relation=is_relation)
        return {"id": id, "retracted": True}
    ended = edits.end(actor, id, given.get("valid_to"), is_relation=is_relation)
    return _receipt(actor, str(ended.uid), is_relation)


@tool(
    Effect.ADDS,
    borrowed(NewRelationSerializer, subject="Such as Mae.", predicate="Such as works_with.", object="Another entity.")
    | _WHEN
    | WRITE_SCOPE,
)
def relate(actor: Actor, given: Given) -> Answer:
    """Link two entities. Unlike a fact's key, one predicate can have many objects at once."""
    ends = given["subject"], given["predicate"], given["object"]
    return _set(actor, Statement(*ends, is_relation=True, **among(given, *_WHEN)), given)


@tool(
    Effect.READS,
    borrowed(
        GraphQuery,
        entity="A name or alias. Left out: the most connected part.",
        depth="Hops from it, in either direction.",
        as_of="ISO 8601: the relations that held then.",
    )
    | {"n": (Whole(2, limits.GRAPH_NODES, default=30), "How many entities at most.")}
    | READ_SCOPE,
)
def graph(actor: Actor, given: Given) -> Answer:
    """The relations around an entity: who works with whom, what depends on what."""
    options = among(given, "depth", "as_of")
    found = neighbourhood(actor, given.get("entity"), scopes=scopes_in(given), most_nodes=given["n"], **options)
    shown = GraphSerializer(found).data
    parts = ("id", "subject", "predicate", "object", "valid_to", "questioned_by")
    relations = [brief(edge, *parts) for edge in shown["edges"]]
    return {**QUOTED, "relations": relations, **brief(shown, "truncated")}


def _set(actor: Actor, statement: Statement, given: Given) -> Answer:
    written = edits.set_fact(actor, statement, given.get("scope"))
    return _receipt(actor, str(written.fact.uid), statement.is_relation) | {"already_known": written.confirmed}


def _receipt(actor: Actor, uid: str, is_relation: bool) -> Given:
    show = show_relations if is_relation else show_facts
    return brief(show(actor, [lookup.last_known(actor, uid)])[0], "id", *_HELD)


def _is_relation(actor: Actor, id: str) -> bool:
    try:
        lookup.find_fact(actor, id, is_relation=True)
    except NotFound:
        return False
    return True


TOOLS = [set_fact, get_facts, end_fact, relate, graph]
