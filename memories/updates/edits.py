"""A caller's say on updates: linking two memories by hand, and undoing a link."""

from django.db import transaction

from accounts import audit
from accounts.access import Actor
from core.errors import Conflict, Invalid
from language.masking import masking
from memories import edits
from memories.models import Memory, Update


@transaction.atomic
def mark_updated(actor: Actor, earlier: Memory, later: Memory) -> None:
    """It also confirms an unsure link, and brings back one that was undone."""
    earlier = edits.lock_to_write(actor, earlier)
    if later.pk == earlier.pk:
        raise Invalid.field("by", "A memory cannot change itself. Give the id of the later one.")
    if later.scope_id != earlier.scope_id:
        raise Invalid.field("by", f"It is in {later.scope.name}. Move it to {earlier.scope.name} first.")
    later = edits.lock_memory(later)
    edits.require_current(actor, earlier)
    edits.require_current(actor, later)
    if (later.occurred_at, later.pk) < (earlier.occurred_at, earlier.pk):
        raise Invalid.field("by", "It is the earlier of the two. Swap them, or correct its `occurred_at` first.")
    revisions = {"earlier_revision": earlier.revision, "later_revision": later.revision}
    said = {"confidence": 1.0, "by_hand": True, "undone": False, "team": actor.team, "scope": earlier.scope}
    # A link that the detector found knows its sentences.
    if not Update.objects.filter(earlier=earlier, later=later, **revisions).update(**said):
        with masking():
            ends = {"earlier_end": len(earlier.content), "later_end": len(later.content)}
        whole = {"earlier_start": 0, "later_start": 0, **ends}
        Update.objects.update_or_create(earlier=earlier, later=later, defaults={**said, **revisions, **whole})
    audit.record(actor, "memory.mark_updated", memory=earlier.uid, by=later.uid)


@transaction.atomic
def undo_update(actor: Actor, earlier: Memory, later: Memory | None = None) -> None:
    """The link to `later`, or all of its links. The pair is never linked again, except by hand."""
    earlier = edits.lock_to_write(actor, earlier)
    links = Update.objects.filter(earlier=earlier, later__scope=earlier.scope_id)
    if later and not (links := links.filter(later=later)).exists():
        raise Conflict(f"Memory {later.uid} is not recorded as changing {earlier.uid}.", code="not_updated")
    if count := links.filter(undone=False).update(undone=True):
        audit.record(actor, "memory.undo_update", memory=earlier.uid, count=count)
