"""Running one tool for one caller, and putting a refusal in words that a model can act on."""

import json
from typing import Any

from mcp import types

from accounts import acting
from accounts.access import Actor, NoScope
from brainkeep.mcp.declaring import Effect, Tool
from core.api.responses import as_problem
from core.api.validation import validate
from core.errors import Forbidden, Invalid, NotFound, Problem, Unavailable
from core.logs import context
from core.masking import masking
from core.secrets import mask

_FOUND_WITH = {
    "end_fact": "get_facts and graph give full ids.",
    "find_procedure": "Search with `query`, or list them with no arguments.",
    "record_run": "find_procedure gives the slug and scope.",
    **dict.fromkeys(["get_memory", "supersede", "forget", "remember"], "recall gives the ids of memories."),
}


def call(tool: Tool, actor: Actor, arguments: dict[str, Any]) -> types.CallToolResult:
    """Raises Unavailable, which is no fault of the call, and is best told by HTTP."""
    context.note(tool=tool.name)
    writes = tool.effect is not Effect.READS
    try:
        if writes:
            actor.require_writer()
        given = validate(tool.form, arguments, actor.team.zone)
        with masking(not writes):
            answer = _masked(acting.as_existing(actor, lambda existing: tool.run(existing, given), writes=writes))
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
