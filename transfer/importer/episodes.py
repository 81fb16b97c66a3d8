"""The import of memories, and then of the citations between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from accounts.models import Scope
from core import limits
from core.database import fetch
from core.text import clean
from language.quotes import holds_quotes, without_quotes
from memories import archive, store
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
    memory_id: int | None = None
    is_new: bool = False

    @property
    def identity(self) -> str:
        return sign("memory", self.scope.name, self.fields["external_id"])


@dataclass(frozen=True)
class PreparedBatch:
    entries: list[Entry]
    prepared: store.Prepared | None


def prepare(run: Run, records: Sequence[Staged]) -> PreparedBatch:
    """Check the records of memories, count them, and embed the new ones. Call it outside a transaction."""
    places, checker = ScopeResolver(run), RecordValidator(run, ImportedMemorySerializer, vital=["occurred_at"])
    entries = [entry for record in records for entry in _entries(run, checker, places.of(record), record)]
    known = run.sighted(entry.identity for entry in entries)
    stored = _stored([(entry.scope.pk, entry.fields["external_id"]) for entry in entries])
    for entry in entries:
        content = sign(entry.fields["content"])
        if found := stored.get((entry.scope.pk, entry.fields["external_id"])):
            entry.memory_id, known[entry.identity] = found[0], sign(without_quotes(found[1]))
        if entry.identity not in known:
            entry.is_new, known[entry.identity] = True, content
        elif known[entry.identity] != content:
            run.report.problem(entry.place, "Not imported: a memory with its id and another text is there already.")
    new = [{**entry.fields, "scope": entry.scope.name} for entry in entries if entry.is_new]
    if run.dry_run or not new:
        return PreparedBatch(entries, None)
    return PreparedBatch(entries, store.prepare(run.actor, new, embed=not run.report.result["degraded"]))


def commit(run: Run, ready: PreparedBatch) -> None:
    entries = ready.entries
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
        if run.dry_run and entry.is_new:
            sightings[entry.identity] = sign(entry.fields["content"])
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
    fields.setdefault("occurred_at", run.upload.created_at)
    yield Entry(record["place"], scope, record["key"], fields, uses)
    for number, part in enumerate(parts[1:], 2):
        yield Entry(
            record["place"], scope, None, fields | {"content": part, "external_id": f"{external_id}#{number}"}, uses
        )
    if len(parts) > 1:
        run.report.note(f"Texts of more than {limits.CONTENT_CHARS:,} characters were split into several memories.")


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
