"""Telling the server facts and relations, and reading its graph."""

from django.db import transaction

from accounts.access import open_scopes
from facts.assertions import assert_from
from facts.statements import Statement
from memories.models import Memory, Unconsolidated
from tests.callers import ok


def tell(caller, entity, key, value, **fields):
    return ok(caller.post("/facts", entity=entity, key=key, value=value, **fields))


def relate(caller, *sentences, **fields):
    for sentence in sentences:
        subject, predicate, object = sentence.split()
        ok(caller.post("/relations", subject=subject, predicate=predicate, object=object, **fields))


def relate_from_memory(caller, *sentences):
    """As sleep would, whatever extraction makes of these words. Returns the memory."""
    shown = caller.remember(". ".join(sentences))
    memory = Memory.objects.get(uid=shown["id"])
    with transaction.atomic():
        open_scopes([memory.scope])
        assert_from(memory.scope, memory, [Statement(*each.split(), is_relation=True) for each in sentences], "local")
    return shown


def sentences(graph):
    return [f"{edge['subject']} {edge['predicate']} {edge['object']}" for edge in graph["edges"]]


def edges(caller, **query):
    return set(sentences(ok(caller.get("/graph", **query))))


def entity(caller, name, **query):
    [found] = ok(caller.get("/entities", name=name, **query))["results"]
    return found


def set_city(caller, value, **fields):
    return caller.post("/facts", entity="Ines", key="city", value=value, **fields)


def values(caller, **query):
    return [fact["value"] for fact in ok(caller.get("/facts", **query))["results"]]


def spans(caller, path="/facts", **query):
    """The history, as (value or object, first day, last day)."""
    found = ok(caller.get(path, history="true", **query))["results"]
    return [(each.get("value") or each["object"], day(each["valid_from"]), day(each["valid_to"])) for each in found]


def day(moment):
    return moment and moment[:10]


def draw(memory, value, key="city", **details):
    row = Memory.objects.get(uid=memory["id"])
    Unconsolidated.objects.filter(memory=row).delete()
    assert_from(row.scope, row, [Statement("Ines", key, value, **details)], "local")
    return memory


def told(caller, value, key="city", occurred_at=None, **details):
    """A memory that says so, already read."""
    memory = caller.remember(f"Ines, {key}: {value} {occurred_at} {details}", occurred_at=occurred_at)
    return draw(memory, value, key, **details)
