"""The write path. A write has two steps, so that the model runs while no transaction is open: `prepare`,
then `commit`.
"""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from django.db import DEFAULT_DB_ALIAS, models, transaction
from django.utils import timezone

from accounts import audit, jobs, storage
from accounts.access import Actor, open_scopes
from accounts.models import Job, Scope
from core import turns
from core.database import fetch
from core.errors import Invalid, located
from language.quotes import without_quotes
from memories import archive, consolidation, emotion, keyword_index
from memories.duplicates import DuplicateIndex
from memories.lookup import References
from memories.models import Link, Memory, Usage
from memories.updates import restatements
from memories.vectors import Embedded, embed_now, save_vectors

BATCH_JOB = "store_batch"
# From so many memories, reading their words is worth a thread beside the model.
OVERLAP_FROM = 8

# The API's fields of a memory, already checked: `content`, `type`, `scope` (a name), `refs` (ids) and so on.
Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Draft:
    memory: Memory
    cited_ids: list[int]
    # Where in the request it came from, such as `memories[3]`, for errors.
    place: str
    # A new version is stored even where it says what another memory does.
    may_repeat: bool = False


@dataclass(frozen=True)
class Prepared:
    drafts: list[Draft]
    embedded: Embedded


@dataclass(frozen=True)
class Stored:
    memory: Memory
    duplicate: bool


def remember(actor: Actor, **fields: Any) -> Stored:
    return commit(actor, prepare(actor, [fields]))[0]


def prepare(actor: Actor, items: Sequence[Fields], *, list_name: str = "", embed: bool = True) -> Prepared:
    """Check the right to write each item, and embed those that are new. Nothing is saved yet."""
    now = timezone.now()
    references = References(actor, {id for item in items for id in item.get("refs", ())})
    scopes = _writable(actor, items)
    drafts = []
    for index, item in enumerate(items):
        place = f"{list_name}[{index}]" if list_name else ""
        fields = {"occurred_at": now, **item}
        with located(place):
            name = actor.one_scope_name(fields.pop("scope", None))
            scope = scopes[name] = scopes.get(name) or actor.scope_to_write(name)
            cited_ids = references.resolve(fields.pop("refs", ()))
            fields["content"] = own_words(fields["content"])
        memory = Memory(team=actor.team, scope=scope, author=actor.principal, created_at=now, updated_at=now, **fields)
        keyword_index.identify(memory)
        drafts.append(Draft(memory, cited_ids, place))
    # Only what may be a repeat needs its words before it is embedded. Beside other teams, a write keeps to one core.
    if embed and len(drafts) >= OVERLAP_FROM and not turns.is_shared() and len(new := _new(drafts)) == len(drafts):
        with ThreadPoolExecutor(1, "reading") as beside:
            reading = beside.submit(copy_context().run, _read, drafts, actor.team.zone)
            embedded = embed_now(new)
        reading.result()
        return Prepared(drafts, embedded)
    _read(drafts, actor.team.zone)
    return Prepared(drafts, embed_now(_new(drafts)) if embed else Embedded())


@transaction.atomic
def commit(actor: Actor, prepared: Prepared, *, queue_vectors: bool = True) -> list[Stored]:
    """Save all or nothing. The answer is in the order of the items, with the original in place of each repeat."""
    drafts = prepared.drafts
    open_scopes({draft.memory.scope.name: draft.memory.scope for draft in drafts}.values())
    outcome = _sort_out(drafts)
    if new := [draft for draft, stored in zip(drafts, outcome, strict=True) if not stored.duplicate]:
        memories = [draft.memory for draft in new]
        for memory in memories:
            # A new sub-scope has only now got its id.
            memory.scope = memory.scope
        _insert(memories)
        _insert([Usage(memory=each, team_id=each.team_id, check_at=archive.first_check_at(each)) for each in memories])
        Link.objects.bulk_create(
            Link(team=actor.team, source=draft.memory, target_id=cited_id, kind=Link.Kind.CITES)
            for draft in new
            for cited_id in draft.cited_ids
        )
        keyword_index.add_postings([memory.pk for memory in memories])
        consolidation.mark([memory.pk for memory in memories])
        restatements.link(memories)
        save_vectors(memories, prepared.embedded, queue=queue_vectors)
        storage.enforce_cap(actor.team)
        audit.record(actor, "memory.store", count=len(memories), first=memories[0].uid)
    return outcome


@transaction.atomic
def commit_in_background(actor: Actor, prepared: Prepared) -> Job:
    """Save at once, so that errors reach the caller and the job holds no content. The job makes the vectors."""
    outcome = commit(actor, prepared, queue_vectors=False)
    new_ids = [stored.memory.pk for stored in outcome if not stored.duplicate]
    result = {
        "stored": len(new_ids),
        "duplicates": len(outcome) - len(new_ids),
        "ids": [stored.memory.uid for stored in outcome],
    }
    return jobs.start(actor, BATCH_JOB, {"memories": new_ids}, result)


def own_words(content: str) -> str:
    """A memory never holds what was quoted from memory."""
    if content and not (content := without_quotes(content)):
        why = "This only holds what was quoted from memory, which is never stored again. Send what is new."
        raise Invalid.field("content", why)
    return content


def _writable(actor: Actor, items: Sequence[Fields]) -> dict[str, Scope]:
    """A batch's scopes, looked up at once. One that is missing here is refused at its own item."""
    names = set()
    for item in items:
        with suppress(Invalid):
            names.add(actor.one_scope_name(item.get("scope")))
    return actor.writable_among(names) if len(names) > 1 else {}


def _read(drafts: Sequence[Draft], zone: ZoneInfo) -> None:
    for draft in drafts:
        keyword_index.read_words(draft.memory, zone)
        emotion.fill(draft.memory)


def _insert(rows: Sequence[models.Model]) -> None:
    """As `bulk_create`, which takes several times as long to build its statement as Postgres takes to run it."""
    meta = rows[0]._meta
    fields: list[Any] = [field for field in meta.concrete_fields if field is not meta.auto_field]
    # From `vars`, which is never masked.
    values = [{field.column: field.get_prep_value(vars(row)[field.attname]) for field in fields} for row in rows]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    keys = fetch(
        f"INSERT INTO {meta.db_table} ({columns}) SELECT {columns}"
        f" FROM json_populate_recordset(NULL::{meta.db_table}, %s) RETURNING {meta.pk.column}",
        [json.dumps(values, default=str, ensure_ascii=False)],
    )
    for row, (key,) in zip(rows, keys, strict=True):
        row.pk, row._state.adding, row._state.db = key, False, DEFAULT_DB_ALIAS


def _new(drafts: Sequence[Draft]) -> list[Memory]:
    return [each.memory for each in _sort_out(drafts) if not each.duplicate]


def _sort_out(drafts: Sequence[Draft]) -> list[Stored]:
    originals = DuplicateIndex([draft.memory for draft in drafts])
    outcome = []
    for draft in drafts:
        with located(draft.place):
            original = None if draft.may_repeat else originals.of(draft.memory)
        if original is None:
            originals.add(draft.memory)
        outcome.append(Stored(original or draft.memory, duplicate=original is not None))
    return outcome
