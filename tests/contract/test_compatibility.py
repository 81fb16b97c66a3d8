import json

import pytest

from tests.contract.compatibility import breaks
from tests.contract.promised import current_schema, promised_schema, written

GONE = object()
NEW, SHOWN = "components schemas NewMemory", "components schemas Memory"
LIST, STORE = "paths /api/v1/memories get", "paths /api/v1/memories post"


def test_callers_of_the_promised_schema_can_use_this_one():
    assert breaks(promised_schema(), current_schema()) == []


def test_writing_a_schema_down_keeps_all_that_is_compared():
    schema = current_schema()
    kept = json.loads(written(schema))
    assert breaks(schema, kept) == breaks(kept, schema) == []


def changed(place, value):
    schema = holder = promised_schema()
    *steps, last = place.split()
    for step in steps:
        holder = next(each for each in holder if each["name"] == step) if isinstance(holder, list) else holder[step]
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value(holder[last]) if callable(value) else value
    return schema


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        (LIST, GONE, "GET /api/v1/memories: the route is gone"),
        (f"{LIST} operationId", "memories", "its operationId has changed"),
        (f"{LIST} parameters tag name", "label", "parameters.query tag is gone"),
        (f"{LIST} parameters tag required", True, "parameters now needs query tag"),
        (f"{LIST} parameters limit schema maximum", 100, "limit has a tighter maximum"),
        (f"{LIST} parameters limit schema default", 5, "limit has another default"),
        (f"{STORE} responses 200", GONE, "answer 200 is gone"),
        (f"{STORE} responses 429 headers", GONE, "answer 429 has lost the header Retry-After"),
        ("paths /api/v1/sleep post requestBody required", True, "a body is now required"),
        ("paths /api/v1/export get responses 200 content text/csv", GONE, "answer 200 as text/csv is gone"),
        (f"{NEW} properties title", GONE, "POST /api/v1/memories/batch: body.memories[].title is gone"),
        (f"{NEW} required", lambda names: [*names, "title"], "body now needs title"),
        (f"{NEW} properties type enum", lambda values: values[1:], "body.type takes fewer values"),
        (f"{NEW} properties source enum", ["chat"], "body.source takes fewer values"),
        (f"{NEW} properties confidence type", "integer", "body.confidence has a narrower type"),
        (f"{NEW} properties title nullable", GONE, "body.title has a narrower type"),
        (f"{NEW} properties session format", "uuid", "body.session has a narrower type"),
        (f"{NEW} properties tags items maxLength", 10, "body.tags[] has a tighter maxLength"),
        (f"{NEW} properties tags minItems", 1, "body.tags has a tighter minItems"),
        (f"{NEW} properties title pattern", "^a", "body.title has a tighter pattern"),
        ("components schemas NewProcedure properties steps items", {"type": "string"}, "steps[] has a narrower type"),
        (f"{SHOWN} properties title", GONE, "answer 200.results[].title is gone"),
        (f"{SHOWN} required", ["id"], "answer 200 may now lack content"),
        (f"{SHOWN} properties content nullable", True, "answer 200.content has another type"),
        (f"{SHOWN} properties importance type", "number", "answer 200.importance has another type"),
        (f"{SHOWN} properties tags items type", "object", "answer 200.tags[] has another type"),
        ("components schemas RunEvent properties outcome", GONE, "answer 200.results[].outcome is gone"),
        ("components schemas ErrorDetail properties code", GONE, "answer 404.error.code is gone"),
    ],
)
def test_a_planted_break_is_named(place, value, said):
    found = breaks(promised_schema(), changed(place, value))
    assert any(each.endswith(said) for each in found), found


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("paths /api/v1/later", {"get": {"operationId": "later", "responses": {}}}),
        (f"{NEW} properties colour", {"type": "string"}),
        (f"{NEW} required", ["content"]),
        (f"{NEW} properties type enum", lambda values: [*values, "dream"]),
        (f"{NEW} properties importance type", "number"),
        (f"{NEW} properties title maxLength", GONE),
        (f"{SHOWN} properties colour", {"type": "string"}),
        (f"{SHOWN} properties title nullable", GONE),
    ],
)
def test_growth_breaks_nothing(place, value):
    assert breaks(promised_schema(), changed(place, value)) == []
