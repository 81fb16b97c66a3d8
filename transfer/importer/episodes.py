"""The import of memories, and then of the citations between them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F
from django.utils import timezone

from accounts.access import open_scopes
from accounts.models import Scope
from core import limits
from core.database import fetch
from core.errors import Conflict, NotFound
from core.text import clean
from language.quotes import holds_quotes, without_quotes
from memories import archive, edits, store
from memories.models import Link, Memory, Usage
from memories.serializers import NewMemorySerializer
from transfer.importer.destination import ScopeResolver
from transfer.importer.run import Run, Staged, sign
from transfer.importer.validation import RecordValidator, fit_name, split_text
from web.fields import Moment, Whole

# In a memory's metadata: what it cites that no import has brought yet.
DANGLING = "dangling_refs"
# Room for the number of a part.
_ID_CHARS = limits.NAME_CHARS - 10
# What a reader may know better than it did in an earlier release.
_UPDATABLE = ("content", "title", "type", "tags", "speaker", "role", "session", "occurred_at", "metadata")
_UPDATED = "Memories from an earlier release get the titles, dates and texts read now, unless they were edited."


class ImportedMemorySerializer(NewMemorySerializer):
    recall_count = Whole(0, 10**9, required=False)
    last_recalled_at = Moment(required=False)


@dataclass
class Entry:
    """A memory to be. A record has several where its text had to be split."""

    place: str
    scope: Scope
    # Only a record's first part has one.
    key: str | None
    fields: dict[str, Any]
    uses: dict[str, Any]
    # The external ids that earlier releases gave it, each with the content that they read.
    formerly: dict[str, str] = field(default_factory=dict)
    memory_id: int | None = None
    is_new: bool = False

    @property
    def external_id(self) -> str:
        return self.fields["external_id"]

    @property
    def identity(self) -> str:
        return sign("memory", self.scope.name, self.external_id)


@dataclass(frozen=True)
class PreparedBatch:
    entries: list[Entry]
    prepared: store.Prepared | None
    updates: list[edits.Edit]


def prepare(run: Run, records: Sequence[Staged]) -> PreparedBatch:
    """Check the records of memories, count them, and embed the new ones. Call it outside a transaction."""
    places, checker = ScopeResolver(run), RecordValidator(run, ImportedMemorySerializer, vital=["occurred_at"])
    entries = [entry for record in records for entry in _entries(run, checker, places.of(record), record)]
    known = run.sighted(entry.identity for entry in entries)
    stored = _stored([(each.scope.pk, name) for each in entries for name in {each.external_id, *each.formerly}])
    # An earlier release may have taken two records for one. Its memory then stands for only one of them.
    taken = {found[0] for entry in entries if (found := stored.get((entry.scope.pk, entry.external_id)))}
    if run.dry_run:
        taken.update(run.sighted(sign("taken", pk) for pk, _ in stored.values()).values())
    outdated: dict[int, tuple[Entry, bool]] = {}
    for entry in entries:
        content, name = sign(entry.fields["content"]), entry.external_id
        if (entry.scope.pk, name) not in stored and entry.identity not in known:
            earlier = ((each, stored.get((entry.scope.pk, each))) for each in entry.formerly)
            name = next((each for each, found in earlier if found and found[0] not in taken), name)
        if found := stored.get((entry.scope.pk, name)):
            text = without_quotes(found[1])
            entry.memory_id, known[entry.identity] = found[0], sign(text)
            is_as_read = text == entry.formerly.get(name)
            if is_as_read or name != entry.external_id:
                taken.add(found[0])
                outdated.setdefault(found[0], (entry, is_as_read))
                known[entry.identity] = content
        if entry.identity not in known:
            entry.is_new, known[entry.identity] = True, content
        elif known[entry.identity] != content:
            run.report.problem(entry.place, "Not imported: a memory with its id and another text is there already.")
    updates = list(_updates(run, outdated))
    for entry in entries:
        entry.fields.setdefault("occurred_at", run.upload.created_at)
    new = [{**entry.fields, "scope": entry.scope.name} for entry in entries if entry.is_new]
    if run.dry_run or not new:
        return PreparedBatch(entries, None, updates)
    return PreparedBatch(entries, store.prepare(run.actor, new, embed=not run.report.result["degraded"]), updates)


def commit(run: Run, ready: PreparedBatch) -> None:
    entries = ready.entries
    if ready.updates:
        open_scopes({each.scope.name: each.scope for each in entries if each.is_new or each.memory_id}.values())
    for update in ready.updates:
        # Whoever has changed the memory in the meantime has the last word.
        with suppress(Conflict, NotFound):
            edits.commit_edit(run.actor, update)
    if ready.prepared:
        new = [entry for entry in entries if entry.is_new]
        for entry, stored in zip(new, store.commit(run.actor, ready.prepared, queue_vectors=False), strict=True):
            entry.memory_id, entry.is_new = stored.memory.pk, not stored.duplicate
        _restore_uses([entry for entry in new if entry.is_new and entry.uses])
    ids = {entry.identity: entry.memory_id for entry in entries if entry.memory_id}
    sightings: dict[str, Any] = {}
    for entry in entries:
        if entry.is_new:
            run.report.imported("memories", entry.scope.name)
        else:
            run.report.already_there()
        if run.dry_run and (entry.is_new or entry.memory_id):
            sightings[entry.identity] = sign(entry.fields["content"])
        if run.dry_run and entry.memory_id:
            sightings[sign("taken", entry.memory_id)] = entry.memory_id
        if entry.key is not None and not run.dry_run:
            sightings.setdefault(sign("key", entry.scope.name, entry.key), [ids.get(entry.identity), entry.is_new])
    run.sight(sightings)


def find(run: Run, scope: Scope, keys: Sequence[str]) -> dict[str, Memory]:
    """The memories of a scope by their keys, from this import or an earlier one. Lock the scope first."""
    sighted = run.sighted(sign("key", scope.name, key) for key in keys)
    earlier = _stored([(scope.pk, _external_id(key)) for key in keys])
    ids = {
        key: (sighted.get(sign("key", scope.name, key)) or earlier.get((scope.pk, _external_id(key))) or [None])[0]
        for key in keys
    }
    memories = Memory.objects.filter(scope=scope).defer("terms").in_bulk([pk for pk in ids.values() if pk])
    return {key: memories[pk] for key, pk in ids.items() if pk in memories}


def link(run: Run, scope: Scope, record: Staged) -> None:
    """What leads nowhere is noted in the memory's metadata, and linked by the import that brings it."""
    cites = list(dict.fromkeys(fit_name(clean(str(key)), _ID_CHARS) for key in record["cites"]))
    if len(cites) > limits.REFS:
        run.report.problem(record["place"], f"Only the first {limits.REFS} of its refs were kept.")
    if run.dry_run or scope.pk is None:
        return
    own = sign("key", scope.name, record["key"])
    _, is_new = run.sighted([own]).get(own, (None, False))
    found = find(run, scope, [record["key"], *cites[: limits.REFS]])
    if (memory := found.get(record["key"])) is None:
        return
    noted = memory.metadata.get(DANGLING)
    noted = noted if isinstance(noted, list) else []
    # A memory that was there already may have lost a citation on purpose.
    wanted = [key for key in cites[: limits.REFS] if is_new or key in noted]
    targets = [found[key] for key in wanted if key in found and found[key] != memory]
    links = [Link(team_id=memory.team_id, source=memory, target=target, kind=Link.Kind.CITES) for target in targets]
    Link.objects.bulk_create(links, ignore_conflicts=True)
    dangling = [key for key in wanted if key not in found] + [key for key in noted if key not in wanted]
    if dangling != noted:
        metadata = {name: value for name, value in memory.metadata.items() if name != DANGLING}
        Memory.objects.filter(pk=memory.pk).update(metadata=metadata | ({DANGLING: dangling} if dangling else {}))


def _entries(run: Run, checker: RecordValidator, scope: Scope, record: Staged) -> Iterator[Entry]:
    given = {name: value for name, value in record["fields"].items() if name not in ("scope", "refs")}
    content = given.get("content")
    if isinstance(content, str) and holds_quotes(content):
        run.report.note("What Brainkeep had quoted from memory was left out.")
        if not (content := without_quotes(content)):
            run.report.skipped()
            return
    parts: list[Any] = split_text(clean(content), limits.CONTENT_CHARS) if isinstance(content, str) else []
    external_id = _external_id(str(given.get("external_id") or record["key"]))
    given |= {
        "content": parts[0] if parts else content,
        "external_id": external_id,
        "type": given.get("type") or Memory.Type.EXPERIENCE.value,
    }
    given |= {name: record[name] or None for name in ("recall_count", "last_recalled_at")}
    if (fields := checker.check(record["place"], given)) is None:
        return
    uses: dict[str, Any] = {name: fields.pop(name) for name in ("recall_count", "last_recalled_at") if name in fields}
    formerly = {
        _external_id(each["key"]): split_text(clean(each["content"]), limits.CONTENT_CHARS) if each["content"] else []
        for each in record.get("formerly", ())
    }
    for index, part in enumerate([fields["content"], *parts[1:]]):
        suffix = f"#{index + 1}" if index else ""
        yield Entry(
            record["place"],
            scope,
            None if index else record["key"],
            fields | {"content": part, "external_id": fields["external_id"] + suffix},
            uses,
            {name + suffix: texts[index] if index < len(texts) else part for name, texts in formerly.items()},
        )
    if len(parts) > 1:
        run.report.note(f"Texts of more than {limits.CONTENT_CHARS:,} characters were split into several memories.")


def _updates(run: Run, outdated: dict[int, tuple[Entry, bool]]) -> Iterator[edits.Edit]:
    """Each memory takes its entry's external id, and its fields too if it still is as it was imported."""
    memories = Memory.objects.filter(pk__in=list(outdated))
    unedited = memories.live().filter(revision=1, updated_at=F("created_at")).exclude(links__kind=Link.Kind.SUPERSEDES)
    unedited_ids = set(unedited.values_list("pk", flat=True))
    for memory in memories.select_related("scope"):
        entry, is_as_read = outdated[memory.pk]
        names = ("external_id", *(_UPDATABLE if is_as_read and memory.pk in unedited_ids else ()))
        # From `vars`, which is never masked.
        held, wanted = vars(memory), {name: entry.fields[name] for name in names if name in entry.fields}
        if "metadata" in wanted:
            wanted["metadata"] = held["metadata"] | wanted["metadata"]
        changes = {name: value for name, value in wanted.items() if value != held[name]}
        if changes.keys() - edits.FILING:
            run.report.note(_UPDATED)
            changes["revision"] = memory.revision
        if changes and not run.dry_run:
            yield edits.prepare_edit(run.actor, memory, changes)


def _external_id(key: str) -> str:
    return fit_name(clean(key), _ID_CHARS)


def _stored(wanted: Sequence[tuple[int | None, str]]) -> dict[tuple[int | None, str], tuple[int, str]]:
    """By scope and external id, a memory's id and content. It may be in any state: what was forgotten stays so."""
    rows = fetch(
        """
        SELECT w.scope_id, w.external_id, m.id, m.content
        FROM unnest(%s::bigint[], %s::text[]) AS w (scope_id, external_id), LATERAL (
            SELECT id, content FROM memories_memory
            WHERE scope_id = w.scope_id AND external_id = w.external_id AND NOT external_id = '' LIMIT 1
        ) m
        """,
        [[scope_id for scope_id, _ in wanted], [external_id for _, external_id in wanted]],
    )
    return {(scope_id, external_id): (pk, content) for scope_id, external_id, pk, content in rows}


def _restore_uses(entries: Sequence[Entry]) -> None:
    now, rows = timezone.now(), []
    for entry in entries:
        last = min(entry.uses["last_recalled_at"], now) if "last_recalled_at" in entry.uses else None
        count = max(entry.uses.get("recall_count", 0), int(bool(last)))
        # Activation needs the time of the latest use. Where it is not known, the uses are as old as the memory.
        recent = [last or entry.fields["occurred_at"]] if count else []
        rows.append(Usage(pk=entry.memory_id, count=count, recall_count=count, last_recalled_at=last, recent=recent))
    if rows:
        Usage.objects.bulk_update(rows, ["count", "recall_count", "last_recalled_at", "recent"])
        archive.reconsider([row.pk for row in rows])
