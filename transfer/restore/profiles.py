"""The restore of profile entries."""

from context.models import ProfileEntry
from context.profile.sources import carried_over
from core.errors import Forbidden, Invalid
from memories.models import Memory
from transfer.exporter import format as spec
from transfer.exporter.selection import Fields
from transfer.restore.destination import Destination

_MARKS = ("pinned", "corrected", "removed")


def entry(to: Destination, fields: Fields) -> bool:
    """A sentence is looked up in its memory, so that a file cannot put other words into a profile."""
    if bool(fields["memory"]) == bool(fields["fact"]):
        raise Invalid("A profile entry names either a memory or a fact.")
    row = to.new(spec.PROFILE_ENTRY, fields, to.scope(fields["scope"]).pk)
    if fields["fact"]:
        row.text = ""
        twins = ProfileEntry.objects.filter(scope=row.scope_id, fact_uid=row.fact_uid)
    else:
        memory = to.seen(Memory, fields["memory"], "memory")
        if not to.may_write(memory):
            raise Forbidden("It would mark a memory that you may not write.")
        if not row.text or (row := carried_over(row, memory)) is None:
            # The memory has been edited here since, and sleep reads it as it stands.
            return False
        twins = ProfileEntry.objects.filter(source=memory, start=row.start)
    if any(fields[name] for name in _MARKS):
        twins.unedited().delete()
    if twins.exists():
        return False
    row.save()
    return True
