"""State transitions: taking memories out of recall and putting them back. The caller checks access, locks the scope and
audits.
"""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from memories import archive, hooks, keyword_index
from memories.lineage import rivals
from memories.models import LIVE_STATES, Memory


@transaction.atomic
def change_state(memory_ids: Sequence[int], state: str, *, only_from: Sequence[str]) -> list[int]:
    """Put those that are now in one of `only_from` into `state`, with the indexes in step. Returns their ids.

    One that has another live version does not come back.
    """
    rows = Memory.objects.filter(pk__in=memory_ids, state__in=only_from).order_by("pk")
    changed = list(rows.select_for_update(no_key=True).values_list("pk", flat=True))
    if state in LIVE_STATES:
        changed = sorted(set(changed) - rivals(changed).keys())
    Memory.objects.filter(pk__in=changed).update(state=state, updated_at=timezone.now())
    if state in LIVE_STATES:
        keyword_index.add_postings(changed)
        archive.reconsider(changed)
    else:
        keyword_index.remove_postings(changed)
    hooks.announce(changed)
    return changed
