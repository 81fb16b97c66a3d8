"""What upkeep leaves although it is old enough to go, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from django.utils import timezone

from memories.models import Memory, Usage
from memories.upkeep import derived

# Just above the default of 5, so that whatever its author rated as mattering stays.
MAX_IMPORTANCE = 6
# However few days a run is given, a use within these is recent.
RECENT_DAYS = 30


class Reason(StrEnum):
    IMPORTANT = "important"
    RECENTLY_USED = "recently_used"
    FACT_SOURCE = "fact_source"
    REPLACES_OLD_VALUE = "replaces_old_value"

    @property
    def label(self) -> str:
        return {
            Reason.IMPORTANT: "Important",
            Reason.RECENTLY_USED: "Recently used",
            Reason.FACT_SOURCE: "A current fact rests on it",
            Reason.REPLACES_OLD_VALUE: "An outdated value would come back",
        }[self]


@dataclass(frozen=True)
class Rules:
    older_than_days: float = 0
    max_importance: int = MAX_IMPORTANCE
    include_used: bool = False
    include_fact_sources: bool = False


def find_spared(rules: Rules, old: Sequence[Memory], copies: Sequence[Memory] = ()) -> dict[int, Reason]:
    """By id, those that must stay. A copy's words remain in another memory, so only a fact can hold it back."""
    spared = {memory.pk: Reason.IMPORTANT for memory in old if memory.importance > rules.max_importance}
    if old and not rules.include_used:
        since = timezone.now() - timedelta(days=max(rules.older_than_days, RECENT_DAYS))
        used = Usage.objects.filter(pk__in=[memory.pk for memory in old], recent__0__gte=since)
        spared = dict.fromkeys(used.values_list("pk", flat=True), Reason.RECENTLY_USED) | spared
    if going := {memory.pk for memory in (*old, *copies)} - spared.keys():
        reason = Reason.REPLACES_OLD_VALUE if rules.include_fact_sources else Reason.FACT_SOURCE
        spared |= dict.fromkeys(derived.facts().needed(going, may_lapse=rules.include_fact_sources), reason)
    return spared
