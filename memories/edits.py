"""Edits and moves of a memory. Like a write, each has two steps: `prepare_edit`, then `commit_edit`."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts import audit, storage
from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from core.errors import Conflict, Invalid, NotFound
from language.masking import keep_secrets, masking
from memories import archive, emotion, keyword_index
from memories.duplicates import external_id_taken
from memories.hooks import announce
from memories.lineage import live_version
from memories.lookup import References
from memories.models import Chunk, Link, Memory, PendingVector, Summary, Update
from memories.store import Fields, own_words
from memories.updates.links import carry_over
from memories.vectors import Embedded, embed_now, save_vectors
from memories.vectors.chunks import EMBEDDED_FROM, drop_vectors
from memories.vectors.current import hold_current_model

# A change to one of these changes what the memory says or where, and so what may be derived from it.
REVISING = EMBEDDED_FROM | {"role", "occurred_at", "scope"}
# A superseded or forgotten memory is history. It can be filed elsewhere, but not rewritten.
FILING = {"scope", "external_id"}


def rewrite(memory: Memory, fields: Mapping[str, object], *, queue_vectors: bool = True) -> None:
    """With the scope locked. No model runs inside a transaction, so the worker makes the new vectors."""
    fields = {"updated_at": timezone.now(), **fields, "revision": memory.revision + 1}
    for name, value in fields.items():
        setattr(memory, name, value)
    keyword_index.save_reindexed(memory, fields)
    drop_vectors(memory)
    save_vectors([memory], Embedded(), queue=queue_vectors)


@dataclass(frozen=True)
class Edit:
    # The memory as it was seen, with the changes made.
    preview: Memory
    changes: dict[str, Any]
    cited_ids: list[int] | None
    embedded: Embedded
    destination: Scope | None = None
    # The one that the caller last read, if they said.
    revision: int | None = None


def edit(actor: Actor, memory: Memory, **changes: Any) -> Memory:
    return commit_edit(actor, prepare_edit(actor, memory, changes))


def prepare_edit(actor: Actor, memory: Memory, fields: Fields) -> Edit:
    actor.require(Level.WRITE, memory.scope)
    changes = keep_secrets(memory, dict(fields))
    revision = changes.pop("revision", None)
    if changes.get("content", memory.content) != memory.content:
        if Summary.objects.filter(memory=memory).exists():
            why = (
                "A summary is rewritten whenever a member changes, and your words would be lost. Supersede it instead."
            )
            raise Invalid.field("content", why)
        changes["content"] = own_words(changes["content"])
    named = actor.scope_to_write(name) if (name := changes.pop("scope", None)) else memory.scope
    destination = None if named.pk == memory.scope_id else named
    refs = changes.pop("refs", None)
    cited_ids = None if refs is None else References(actor, refs).resolve(refs)
    if memory.pk in (cited_ids or ()):
        raise Invalid.field("refs", "A memory cannot cite itself.")
    preview = copy.copy(memory)
    reworded = _apply(preview, changes) & EMBEDDED_FROM
    return Edit(preview, changes, cited_ids, embed_now([preview]) if reworded else Embedded(), destination, revision)


@transaction.atomic
def commit_edit(actor: Actor, planned: Edit) -> Memory:
    if planned.destination:
        open_scopes([planned.preview.scope, planned.destination])
    memory = lock_memory(planned.preview)
    if planned.changes.keys() - FILING or planned.cited_ids is not None or planned.revision:
        require_current(actor, memory, planned.revision)
    size = _size(memory)
    changed = _apply(memory, planned.changes)
    changed |= emotion.refill(memory, planned.changes)
    if planned.destination:
        _move(actor, memory, planned.destination)
        changed.add("scope")
    if changed & {"external_id", "scope"}:
        require_free_external_id(memory)
    if changed or planned.cited_ids is not None:
        _save(memory, changed)
    if _size(memory) > size:
        storage.enforce_cap(actor.team)
    if changed & {"importance", "priority", "occurred_at"}:
        archive.reconsider([memory.pk])
    if changed & EMBEDDED_FROM:
        # Somebody else may have changed another of these fields since the vectors were made.
        still_fit = all(getattr(memory, name) == getattr(planned.preview, name) for name in EMBEDDED_FROM)
        drop_vectors(memory)
        save_vectors([memory], planned.embedded if still_fit else Embedded())
    if changed & REVISING:
        if not changed & REVISING - {"scope", "title", "tags"}:
            carry_over(memory)
        announce([memory.pk])
    if planned.cited_ids is not None:
        _cite(actor, memory, planned.cited_ids)
        changed.add("refs")
    if edited := changed - {"scope"}:
        audit.record(actor, "memory.edit", memory=memory.uid, fields=sorted(edited))
    return memory


def lock_memory(memory: Memory) -> Memory:
    """The row as it stands now, locked with its scope until the transaction ends."""
    open_scopes([memory.scope])
    rows = Memory.objects.filter(pk=memory.pk, scope=memory.scope_id).select_for_update(no_key=True)
    if (standing := rows.first()) is None:
        raise NotFound(f"Memory {memory.uid} has just been moved or erased.")
    standing.scope = memory.scope
    return standing


def lock_to_write(actor: Actor, memory: Memory) -> Memory:
    actor.require(Level.WRITE, memory.scope)
    return lock_memory(memory)


def require_current(actor: Actor, memory: Memory, revision: int | None = None) -> None:
    """Optimistic locking, for a row from `lock_memory`: it is in force, and says what it did at `revision`."""
    if not memory.is_live:
        raise _retired(actor, memory)
    if revision not in (None, memory.revision):
        why = f"Memory {memory.uid} is at revision {memory.revision}, not {revision}. Read it again, and redo this."
        raise Conflict(why, code="revision_conflict", fields={"revision": [why]}, revision=memory.revision)


def _retired(actor: Actor, memory: Memory) -> Conflict:
    said = f"Memory {memory.uid} is {memory.state}."
    if (current := live_version(memory)) is None:
        return Conflict(f"{said} Restore it first, or store a new memory.", code=memory.state)
    if not actor.may(Level.READ, current.scope_id):
        return Conflict(f"{said} The version in force is in a scope that you may not see.", code=memory.state)
    advice = f"Read {current.uid}, the version in force, and change that one if it is still wrong."
    return Conflict(f"{said} {advice}", code=memory.state, current=str(current.uid))


def require_free_external_id(memory: Memory) -> None:
    others = Memory.objects.filter(scope=memory.scope.pk, external_id=memory.external_id)
    if memory.external_id and (holder := others.first()):
        raise external_id_taken(holder)


def _move(actor: Actor, memory: Memory, destination: Scope) -> None:
    """The vectors go along. The row and its postings are left to `_save`."""
    audit.record(actor, "memory.move", memory=memory.uid, from_scope=memory.scope_id, to_scope=destination.pk)
    memory.scope = destination
    hold_current_model()
    Chunk.objects.filter(memory=memory).update(scope=destination)
    PendingVector.objects.filter(memory=memory).update(scope=destination)
    Update.objects.filter(earlier=memory).update(scope=destination)


def _apply(memory: Memory, changes: Fields) -> set[str]:
    changed = {name for name, value in changes.items() if _differs(getattr(memory, name), value)}
    for name in changed:
        setattr(memory, name, changes[name])
    return changed


@masking(False)
def _size(memory: Memory) -> int:
    return len(json.dumps([memory.content, memory.title, memory.tags, memory.metadata], ensure_ascii=False).encode())


def _differs(old: Any, new: Any) -> bool:
    # To Python, {"done": 1} and {"done": True} are equal.
    if isinstance(new, dict):
        return json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True)
    return old != new


def _save(memory: Memory, changed: set[str]) -> None:
    memory.updated_at = timezone.now()
    memory.revision += bool(changed & REVISING)
    columns = [*changed, "updated_at", "revision"]
    if changed & {*keyword_index.ANALYSED_FROM, "scope"}:
        keyword_index.save_reindexed(memory, columns)
    else:
        memory.save(update_fields=columns)


def _cite(actor: Actor, memory: Memory, cited_ids: list[int]) -> None:
    # The editor was never shown the refs that they may not see, so those stay.
    memory.links.filter(kind=Link.Kind.CITES, target__scope__in=actor.scopes()).delete()
    Link.objects.bulk_create(
        Link(team=actor.team, source=memory, target_id=cited_id, kind=Link.Kind.CITES) for cited_id in cited_ids
    )
