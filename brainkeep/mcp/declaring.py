"""What a tool is. Its arguments are fields of REST's serializers, so the two cannot come to differ."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from mcp import types
from rest_framework import serializers

from accounts.access import Actor
from accounts.rest import scope_field
from core.api.fields import Input
from core.quotes import RESULTS_NOTICE

Given = dict[str, Any]
Answer = dict[str, Any] | str
Arguments = dict[str, tuple[serializers.Field, str]]

QUOTED = {"notice": RESULTS_NOTICE}

WRITE_SCOPE: Arguments = {"scope": (scope_field(), "Usually left out: your own. Or `shared`, or `./customer-42`.")}
READ_SCOPE: Arguments = {"scope": (scope_field(), "Usually left out: all yours but sub-scopes. Or one scope.")}

_JSON_TYPES = {
    serializers.BooleanField: "boolean",
    serializers.IntegerField: "integer",
    serializers.FloatField: "number",
    serializers.ListField: "array",
}
# Names that models guess, beside those that REST's serializers know.
_MISNOMERS = {"limit": "n", "top_k": "n", "q": "query", "text": "content", "memory_id": "id"}


class Effect(Enum):
    READS = auto()
    ADDS = auto()
    # Something that was current no longer is.
    REPLACES = auto()


@dataclass(frozen=True)
class Tool:
    name: str
    effect: Effect
    form: type[Input]
    run: Callable[[Actor, Given], Answer]
    listing: types.Tool


def borrowed(form: type[Input], **descriptions: str) -> Arguments:
    """Some of a serializer's fields, each described for a model."""
    return {name: (form._declared_fields[name], about) for name, about in descriptions.items()}


def tool(effect: Effect, arguments: Arguments) -> Callable[[Callable[[Actor, Given], Answer]], Tool]:
    """The function's name and docstring are what the model reads."""

    def declare(run: Callable[[Actor, Given], Answer]) -> Tool:
        fields = {name: field for name, (field, _) in arguments.items()}
        listing = types.Tool(
            name=run.__name__,
            title=run.__name__.replace("_", " ").capitalize(),
            description=" ".join((inspect.getdoc(run) or "").split()),
            input_schema={
                "type": "object",
                "properties": {name: _schema(field, about) for name, (field, about) in arguments.items()},
                "required": [name for name, field in fields.items() if field.required],
                "additionalProperties": False,
            },
            annotations=types.ToolAnnotations(
                read_only_hint=effect is Effect.READS, destructive_hint=effect is Effect.REPLACES, open_world_hint=False
            ),
        )
        misnomers = {wrong: right for wrong, right in _MISNOMERS.items() if right in fields}
        return Tool(
            run.__name__, effect, type(run.__name__, (Input,), {**fields, "misnomers": misnomers}), run, listing
        )

    return declare


def scopes_in(given: Given) -> list[str] | None:
    return [given["scope"]] if "scope" in given else None


def brief(record: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """Those of the named parts that say something."""
    return {name: value for name in names if (value := record.get(name)) not in (None, "", []) and value is not False}


def _schema(field: serializers.Field, about: str = "") -> dict[str, Any]:
    kind = next((name for cls, name in _JSON_TYPES.items() if isinstance(field, cls)), "string")
    schema = {
        "type": kind,
        "description": about or None,
        "enum": list(field.choices) if isinstance(field, serializers.ChoiceField) else None,
        "items": _schema(field.child) if isinstance(field, serializers.ListField) else None,
        "minimum": getattr(field, "min_value", None),
        "maximum": getattr(field, "max_value", None),
        "default": None if field.default in (serializers.empty, "") else field.default,
    }
    return {name: value for name, value in schema.items() if value is not None}
