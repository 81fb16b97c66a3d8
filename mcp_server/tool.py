"""MCP tools: declaring one from REST's fields, running it for a caller, and wording a refusal for a model."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

from mcp import types
from rest_framework import serializers

from accounts import impersonation
from accounts.access import Actor, NoScope
from core.errors import Forbidden, Invalid, NotFound, Problem, Unavailable
from core.logs import context
from core.postgres import replicas
from language.masking import masking
from language.quotes import RESULTS_NOTICE
from language.secrets import mask
from web.endpoint import scope_field
from web.errors import as_problem
from web.fields import Input
from web.validation import validate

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

_FOUND_WITH = {
    "end_fact": "get_facts and graph give full ids.",
    "find_procedure": "Search with `query`, or list them with no arguments.",
    **dict.fromkeys(["record_run", "evolve_procedure"], "find_procedure gives the slug and scope."),
    **dict.fromkeys(["get_memory", "supersede", "forget", "remember"], "recall gives the ids of memories."),
}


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


def call(tool: Tool, actor: Actor, arguments: dict[str, Any]) -> types.CallToolResult:
    """Raises Unavailable, which is no fault of the call, and is best told by HTTP."""
    context.note(tool=tool.name)
    writes = tool.effect is not Effect.READS
    try:
        if writes:
            actor.require_writer()
        given = validate(tool.form, arguments, actor.team.zone)
        # A copy for each try, since a tool may take arguments out.
        run = partial(impersonation.as_existing, actor, lambda existing: tool.run(existing, {**given}), writes=writes)
        with masking(not writes):
            answer = _masked(run() if writes else replicas.read(run))
    except Exception as error:
        if isinstance(problem := as_problem(error), Unavailable):
            raise problem from None
        text = mask(_explain(problem, tool, actor))
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
    if isinstance(answer, str):
        return types.CallToolResult(content=[types.TextContent(text=answer)])
    text = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=answer)


def _masked(answer: Any) -> Any:
    """Every text of a result, whatever it came from. Its keys are ours, and say nothing about what is a secret."""
    if isinstance(answer, dict):
        return {key: _masked(value) for key, value in answer.items()}
    if isinstance(answer, list):
        return [_masked(value) for value in answer]
    return mask(answer) if isinstance(answer, str) else answer


def _explain(problem: Problem, tool: Tool, actor: Actor) -> str:
    if isinstance(problem, NoScope):
        if actor.pins:
            advice = f"This connection is pinned to {', '.join(actor.pins)}, and reaches no other scope."
        else:
            advice = "Leave `scope` out to use your own."
        return f"{problem.message} {advice}"
    if isinstance(problem, Invalid) and problem.fields:
        faults = " ".join(f"{place}: {' '.join(whys)}" for place, whys in problem.fields.items())
        return f"{faults} Correct this and call again. {tool.name} takes: {', '.join(tool.form._declared_fields)}."
    if isinstance(problem, NotFound) and problem.code == NotFound.code:
        return f"{problem.message} {_FOUND_WITH.get(tool.name, '')}".strip()
    if isinstance(problem, Forbidden):
        return f"{problem.message} Nothing was changed, and trying again will not help: tell the user."
    return problem.message
