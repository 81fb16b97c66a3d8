"""What a person does to a profile: pin, remove and correct an entry."""

from dataclasses import dataclass
from uuid import UUID, uuid4

from django.db import transaction

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from context.models import ProfileEntry
from context.profile.entries import Entry, entries_of
from context.profile.sources import carried_over
from core.errors import Conflict, Invalid
from core.ids import find_by_id, missing, parse_id
from facts import edits as facts
from facts.models import Fact
from facts.statements import Statement
from language.masking import masking
from memories import versions
from memories.models import Memory


@dataclass(frozen=True)
class Found:
    entry: Entry
    scope: Scope
    # A sentence's memory, or the fact.
    source: Memory | Fact


@dataclass(frozen=True)
class Correction:
    found: Found
    text: str
    # Of a sentence that changes.
    version: versions.PreparedVersion | None = None
    start: int = 0


def find_entry(actor: Actor, id: str | UUID) -> Found:
    """One that is in a profile now, or was removed from it."""
    gone = missing(str(id), "profile entry")
    sentences = ProfileEntry.objects.visible_to(actor).backed().select_related("source__scope")
    source: Memory | Fact
    if (uid := parse_id(id)) and (row := sentences.filter(uid=uid).first()) and row.source:
        source, speaker = row.source, row.speaker
    else:
        source = find_by_id(Fact.objects.visible_to(actor).current().select_related("scope", "slot"), id, gone)
        with masking(False):
            speaker = source.slot.entity.name
    for entry in entries_of(actor, [source.scope_id], speaker, everything=True):
        if entry.id == uid:
            return Found(entry, source.scope, source)
    raise gone


@transaction.atomic
def mark(actor: Actor, id: str | UUID, *, pinned: bool | None = None, removed: bool | None = None) -> None:
    """A pinned entry comes first, and sleep keeps it. A removed one stays out, while its source stays as it is."""
    found = _lock(actor, id)
    changes = {name: value for name, value in (("pinned", pinned), ("removed", removed)) if value is not None}
    if not (changes := {name: value for name, value in changes.items() if value != getattr(found.entry, name)}):
        return
    if isinstance(found.source, Fact):
        _mark_fact(found.source, found.entry.kind, changes)
    else:
        ProfileEntry.objects.filter(team=actor.team, uid=found.entry.id).update(**changes)
    for name, value in changes.items():
        verb = {"pinned": ("unpin", "pin"), "removed": ("restore", "remove")}[name][value]
        audit.record(actor, f"profile.{verb}", **_cited(found.source))


def correct(actor: Actor, id: str | UUID, text: str) -> UUID:
    return commit_correction(actor, prepare_correction(actor, id, text))


@masking()
def prepare_correction(actor: Actor, id: str | UUID, text: str) -> Correction:
    """The source is corrected, or recall and context would go on quoting the old words beside the new.

    A memory is superseded by one of the same moment, with the sentence replaced. A fact gets another value.
    """
    found, text = find_entry(actor, id), text.strip()
    actor.require(Level.WRITE, found.scope)
    memory, old = found.source, found.entry.text
    if isinstance(memory, Fact) or text == old:
        return Correction(found, text)
    content = memory.content
    start = found.entry.start if content.startswith(old, found.entry.start) else content.find(old)
    if start < 0:
        raise Conflict(f"Memory {memory.uid} no longer has these words. Supersede it instead.", code="source_changed")
    changes = {"content": content[:start] + text + content[start + len(old) :], "occurred_at": memory.occurred_at}
    with masking(False):
        version = versions.prepare_supersede(actor, memory, {**changes, "revision": memory.revision})
    return Correction(found, text, version, start)


@transaction.atomic
@masking(False)
def commit_correction(actor: Actor, planned: Correction) -> UUID:
    """Returns the entry's id, which for a fact is that of its new value."""
    found = _lock(actor, planned.found.entry.id)
    if planned.text == found.entry.text:
        return found.entry.id
    if isinstance(found.source, Fact):
        corrected = _correct_fact(actor, found.source, planned.text)
        _mark_fact(corrected, found.entry.kind, {"pinned": found.entry.pinned, "removed": False})
        audit.record(actor, "profile.correct", **_cited(corrected))
        return corrected.uid
    if planned.version is None:
        raise Conflict("This entry has been corrected meanwhile. Read it again.", code="source_changed")
    rows = list(ProfileEntry.objects.filter(source=found.source))
    new = versions.commit_supersede(actor, planned.version)
    _move_entries(rows, found.entry.id, new, planned)
    audit.record(actor, "profile.correct", **_cited(new))
    return found.entry.id


@masking()
def _move_entries(rows: list[ProfileEntry], corrected_id: UUID, new: Memory, planned: Correction) -> None:
    """To the new version, under their ids. The old wording stays behind as removed, which keeps its repeats out too."""
    ProfileEntry.objects.filter(pk__in=[row.pk for row in rows]).delete()
    [old] = [row for row in rows if row.uid == corrected_id]
    # The text may hold a secret, which is masked by now. What follows it is as long as before.
    after = len(planned.found.source.content) - planned.start - len(planned.found.entry.text)  # type: ignore[union-attr]
    end = max(len(new.content) - after, planned.start)
    kept = {"kind": old.kind, "weight": old.weight, "pinned": old.pinned}
    moved = [ProfileEntry.of_sentence(new, planned.start, end, uid=old.uid, corrected=True, **kept)]
    moved += [copy for row in rows if row is not old and (copy := carried_over(row, new))]
    old.pk, old.uid, old.pinned, old.removed = None, uuid4(), False, True
    ProfileEntry.objects.bulk_create([*moved, old], ignore_conflicts=True)


def _correct_fact(actor: Actor, fact: Fact, text: str) -> Fact:
    """`text` is the new value, with or without the key in front."""
    slot = fact.slot
    lead = slot.key.replace("_", " ") + (" " if slot.object_id else ":")
    value = text[len(lead) :].strip() if f"{text} ".lower().startswith(lead.lower()) else text
    if not value:
        raise Invalid.field("text", "Give the new value, or remove the entry.")
    if not slot.object_id:
        return facts.edit_value(actor, str(fact.uid), value, seen=str(fact.uid)).fact
    facts.retract(actor, str(fact.uid), is_relation=True)
    said = Statement(slot.entity.name, slot.key, value, True, category=fact.category, permanent=fact.permanent)
    return facts.set_fact(actor, said, fact.scope.name).fact


def _mark_fact(fact: Fact, kind: str, changes: dict[str, bool]) -> None:
    values = {"kind": kind, "as_of": fact.valid_from, **changes}
    entry, _ = ProfileEntry.objects.update_or_create(
        team_id=fact.team_id, scope_id=fact.scope_id, fact_uid=fact.uid, defaults=values
    )
    ProfileEntry.objects.filter(pk=entry.pk).unedited().delete()


def _lock(actor: Actor, id: str | UUID) -> Found:
    scope = find_entry(actor, id).scope
    actor.require(Level.WRITE, scope)
    open_scopes([scope])
    # Sleep or another writer may have changed it while we waited for the lock.
    return find_entry(actor, id)


def _cited(source: Memory | Fact) -> dict[str, UUID]:
    return {"fact" if isinstance(source, Fact) else "memory": source.uid}
