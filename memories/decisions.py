"""Decision traces. The readable form loses nothing, so the data is read from it, and no edit can set the two apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Func, QuerySet, TextField, Value

from core import limits
from core.errors import Invalid
from language.terms import words
from memories.models import Memory

TAG = "decision-trace"
SEARCHED_WORDS = 12

_LABELS = {"choice": "Decision:", "context": "Context:", "rationale": "Rationale:", "tradeoffs": "Trade-offs:"}
_NAMES = {label: name for name, label in _LABELS.items()}
_OPTION, _REJECTED = "Alternative:", "  Rejected:"
_LABEL = re.compile("^(" + "|".join([*_NAMES, _OPTION, _REJECTED]) + ") ?", re.MULTILINE)
# Further lines of a value are indented, so that none of them can pass for a label.
_NEXT_LINE = "\n    "
# Not the signs that end a name, as in C++ and C#.
_AROUND_A_WORD = ".,;:!?¿¡…\"'“”„‘’«»()[]。、，？！"


@dataclass(frozen=True)
class Alternative:
    option: str
    rejected: str = ""


@dataclass(frozen=True)
class Decision:
    choice: str
    context: str
    rationale: str
    tradeoffs: str = ""
    alternatives: Sequence[Alternative] = ()


def take_decision(given: Mapping[str, Any]) -> tuple[Decision, dict[str, Any]]:
    """The decision among a request's fields, and the rest of them."""
    rest = dict(given)
    parts = {name: rest.pop(name, "") for name in _LABELS}
    return Decision(**parts, alternatives=tuple(Alternative(**each) for each in rest.pop("alternatives", ()))), rest


def as_fields(decision: Decision, tags: Sequence[str] = ()) -> dict[str, Any]:
    """The fields of the memory that records it."""
    content, all_tags = write(decision), list(dict.fromkeys([*tags, TAG]))
    if len(content) > limits.CONTENT_CHARS:
        raise Invalid(f"Written out, this decision has {len(content)} characters. At most {limits.CONTENT_CHARS} fit.")
    if len(all_tags) > limits.TAGS:
        raise Invalid.field("tags", f"At most {limits.TAGS - 1} are allowed beside {TAG}.")
    return {"type": Memory.Type.DECISION.value, "content": content, "tags": all_tags}


def decision_of(memory: Memory) -> Decision | None:
    return read(memory.content) if memory.type == Memory.Type.DECISION else None


def matching(memories: QuerySet[Memory], query: str) -> QuerySet[Memory]:
    """Those that hold each word of the query, or a longer one. The labels and the tag that all have do not count."""
    typed = [word.strip(_AROUND_A_WORD).lstrip("#") or word for word in query.split()]
    telling = [word for word in typed if any(words(word))] or typed
    values = Func(F("content"), Value(_LABEL.pattern), Value(""), Value("gn"), function="regexp_replace")
    tags = Func(F("tags"), Value(TAG), function="array_remove")
    memories = memories.alias(
        said=Func(Value(" "), F("title"), values, tags, function="concat_ws", output_field=TextField())
    )
    for word in telling[:SEARCHED_WORDS]:
        memories = memories.filter(said__icontains=word)
    return memories


def require_parts_kept(memory: Memory, changes: Mapping[str, Any]) -> None:
    """For a form that shows a decision as plain text, where a slip in a label would drop parts of it unnoticed."""
    if (before := decision_of(memory)) is None:
        return
    if changes.get("type", memory.type) != memory.type:
        raise Invalid.field("type", "As another type it would lose its reasons and alternatives. Add a new memory.")
    after = read(changes.get("content", memory.content))
    if after is None or _count_parts(after) < _count_parts(before):
        why = "This would lose parts of the decision. Keep each line's label and indent, or revise it under Decisions."
        raise Invalid.field("content", why)


def _count_parts(decision: Decision) -> int:
    return bool(decision.tradeoffs) + sum(1 + bool(each.rejected) for each in decision.alternatives)


def write(decision: Decision) -> str:
    entries = [(label, getattr(decision, name)) for name, label in _LABELS.items()]
    for alternative in decision.alternatives:
        entries += [(_OPTION, alternative.option), (_REJECTED, alternative.rejected)]
    return "\n".join(label + " " + value.replace("\n", _NEXT_LINE) for label, value in entries if value)


def read(text: str) -> Decision | None:
    """None where the text is not in the standard form."""
    if not text.startswith(_LABELS["choice"]):
        return None
    _, *pieces = _LABEL.split(text + "\n")
    parts: dict[str, str] = {}
    alternatives: list[Alternative] = []
    for label, written in zip(pieces[::2], pieces[1::2], strict=True):
        value = written.removesuffix("\n").replace(_NEXT_LINE, "\n")
        if label == _OPTION:
            alternatives.append(Alternative(value))
        elif label == _REJECTED and alternatives and not alternatives[-1].rejected:
            alternatives[-1] = Alternative(alternatives[-1].option, value)
        elif label in _NAMES and _NAMES[label] not in parts:
            parts[_NAMES[label]] = value
        else:
            return None
    if not {"context", "rationale"} <= parts.keys():
        return None
    return Decision(alternatives=tuple(alternatives), **parts)
