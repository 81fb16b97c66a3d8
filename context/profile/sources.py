"""Keeping profile entries in step with the memories that they quote."""

from collections.abc import Sequence

from django.db.models import F

from context.models import ProfileEntry
from context.profile.people import is_user
from language.masking import masking
from memories.models import Memory


@masking()
def follow_sources(memory_ids: Sequence[int]) -> None:
    """An entry outlives an edit of its memory if the sentence does. That of a retired memory waits for its return."""
    entries = ProfileEntry.objects.filter(source__in=memory_ids).select_related("source")
    stale = list(entries.exclude(source__revision=F("revision"), source__scope=F("scope")))
    if not stale:
        return
    ProfileEntry.objects.filter(pk__in=[entry.pk for entry in stale]).delete()
    moved = [copy for entry in stale if entry.source and (copy := carried_over(entry, entry.source))]
    ProfileEntry.objects.bulk_create(moved, ignore_conflicts=True)


@masking()
def carried_over(entry: ProfileEntry, memory: Memory) -> ProfileEntry | None:
    """An unsaved copy for a memory that holds the same sentence, with its id and what a person did to it."""
    start = memory.content.find(entry.text)
    if start < 0 or not is_user(memory):
        return None
    kept = {name: getattr(entry, name) for name in ("uid", "kind", "weight", "pinned", "corrected", "removed")}
    return ProfileEntry.of_sentence(memory, start, start + len(entry.text), **kept)
