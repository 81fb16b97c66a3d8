"""The one form that adds, edits and supersedes a memory."""

import csv
import io
import json
from functools import partial
from typing import Any

from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone

from accounts.models import Level
from core.errors import Invalid
from core.text import clean
from dashboard.audiences import audience_of
from dashboard.edit_conflicts import is_untouched, lock_as_seen, marks, version_addressed
from dashboard.page_request import PageRequest
from dashboard.pages.memories.histogram import PRIORITIES
from dashboard.views import ActionResult, action, page
from memories import decisions, edits, store, versions
from memories.lookup import find_memory
from memories.models import Link, Memory
from memories.serializers import MemoryChangesSerializer, NewMemorySerializer
from web.validation import storable

PLAIN_FIELDS = ("content", "external_id", *(name for name in versions.INHERITED if name not in ("tags", "metadata")))


@page
def add_form(visit: PageRequest) -> HttpResponse:
    visit.actor.require_writer()
    return _form(visit, "add", _as_typed(Memory(type=Memory.Type.WORLD)) | {"occurred_at": ""})


@page
def edit_form(visit: PageRequest, id: str) -> HttpResponse:
    memory = find_memory(visit.actor, id, Level.WRITE)
    return _form(visit, "edit", _as_typed(memory) | _refs(visit, memory), memory)


@page
def supersede_form(visit: PageRequest, id: str) -> HttpResponse:
    memory = find_memory(visit.actor, id, Level.WRITE)
    return _form(visit, "supersede", _inherited(visit, memory), memory)


@action
def add(visit: PageRequest) -> ActionResult:
    stored = store.remember(visit.actor, **_posted(visit, NewMemorySerializer))
    if stored.duplicate:
        return ActionResult("This was there already, so nothing was added.", to=visit.url("memory", stored.memory.uid))
    return ActionResult(f"Stored in {stored.memory.scope.name}. {audience_of(visit.actor, stored.memory.scope).words}")


@action
def edit(visit: PageRequest, id: str) -> ActionResult:
    opened = find_memory(visit.actor, id, Level.WRITE)
    memory, changes = version_addressed(visit, opened), _touched(visit, _posted(visit, MemoryChangesSerializer))
    if not changes:
        return ActionResult("Nothing was changed.")
    if memory != opened and "content" in changes:
        # Somebody else's correction stays in the history.
        return _supersede(visit, memory, changes)
    decisions.require_parts_kept(memory, changes)
    planned = edits.prepare_edit(visit.actor, memory, changes)
    with transaction.atomic():
        lock_as_seen(visit, memory, lambda standing: _as_typed(standing) | _refs(visit, standing), changes)
        edits.commit_edit(visit.actor, planned)
    return ActionResult("Saved.", to="" if memory == opened else visit.url("memory", memory.uid))


@action
def supersede(visit: PageRequest, id: str) -> ActionResult:
    memory = version_addressed(visit, find_memory(visit.actor, id, Level.WRITE))
    if not (changes := _touched(visit, _posted(visit, MemoryChangesSerializer))):
        raise Invalid.field("content", "This says the same as before. Write what is true now.")
    return _supersede(visit, memory, changes)


def _supersede(visit: PageRequest, memory: Memory, changes: store.Fields) -> ActionResult:
    decisions.require_parts_kept(memory, changes)
    planned = versions.prepare_supersede(visit.actor, memory, changes)
    with transaction.atomic():
        lock_as_seen(visit, memory, partial(_inherited, visit), changes)
        new = versions.commit_supersede(visit.actor, planned)
    untitled = memory.title and not new.title and "title" not in changes
    said = "Corrected. The old version stays in the history" + (", with its title." if untitled else ".")
    return ActionResult(said, to=visit.url("memory", new.uid))


def _form(visit: PageRequest, purpose: str, typed: dict[str, str], memory: Memory | None = None) -> HttpResponse:
    return visit.render(
        "memories/form.html",
        purpose=purpose,
        memory=memory,
        typed=typed,
        opened_with=marks(typed),
        types=Memory.Type.values,
        roles=Memory.Role.values,
        priorities=PRIORITIES,
    )


def _as_typed(memory: Memory) -> dict[str, str]:
    tags = io.StringIO()
    for tag in memory.tags:
        csv.writer(tags, lineterminator=", ").writerow([tag])
    return {name: "" if (value := getattr(memory, name)) is None else str(value) for name in PLAIN_FIELDS} | {
        "tags": tags.getvalue().removesuffix(", "),
        "occurred_at": timezone.localtime(memory.occurred_at).replace(tzinfo=None).isoformat(timespec="minutes"),
        "metadata": json.dumps(memory.metadata, indent=2, ensure_ascii=False) if memory.metadata else "",
    }


def _inherited(visit: PageRequest, memory: Memory) -> dict[str, str]:
    not_inherited = dict.fromkeys(["occurred_at", "external_id", *memory.emotion_estimated], "")
    return _as_typed(memory) | _refs(visit, memory) | not_inherited


def _refs(visit: PageRequest, memory: Memory) -> dict[str, str]:
    cited = memory.links.filter(kind=Link.Kind.CITES, target__scope__in=visit.actor.scopes()).order_by("pk")
    return {"refs": " ".join(str(uid) for uid in cited.values_list("target__uid", flat=True))}


def _posted(visit: PageRequest, shape: type[MemoryChangesSerializer]) -> dict[str, Any]:
    readers = {"tags": _read_tags, "refs": lambda text: text.replace(",", " ").split(), "metadata": _read_metadata}
    sent = visit.request.POST
    return visit.form(shape, **{name: read(clean(sent[name])) for name, read in readers.items() if name in sent})


def _read_tags(text: str) -> list[str]:
    try:
        return [tag.strip() for row in csv.reader([text], skipinitialspace=True) for tag in row if tag.strip()]
    except csv.Error:
        raise Invalid.field("tags", "Put short tags on one line, with commas between them.") from None


def _read_metadata(text: str) -> Any:
    try:
        return storable(json.loads(text.strip() or "{}"))
    except (ValueError, RecursionError):
        raise Invalid.field("metadata", 'Write a JSON object, such as {"ticket": 42}.') from None


def _touched(visit: PageRequest, fields: dict[str, Any]) -> dict[str, Any]:
    """Only what was changed in the form. The rest would undo an agent's edit meanwhile, or make an estimate a given."""
    return {name: value for name, value in fields.items() if not is_untouched(visit, name)}
