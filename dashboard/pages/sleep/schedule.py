"""The sleep schedule: when the chosen scopes last slept, what that did, and when they will next."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from django_q.models import Schedule

from core.text import counted
from dashboard.page_request import PageRequest
from memories.models import Unconsolidated
from sleep.models import SleepRun
from sleep.tasks import IDLE_SLEEP, NIGHTLY_SLEEP

# For each count: the sentence, and its noun for one and for many.
_SAID = {
    "episodes": ("read {}", "memory", "memories"),
    "facts": ("drew {}", "fact", ""),
    "updated": ("noticed a change to {}", "memory", "memories"),
    "relations": ("found {}", "relation", ""),
    "held_for_review": ("held {} for review", "doubtful statement", ""),
    "conflicts": ("met {}", "conflict", ""),
    "failed": ("could not read {}", "memory", "memories"),
    "read_by_llm": ("had the LLM read {}", "memory", "memories"),
    "llm_tokens": ("used {}", "LLM token", ""),
    "profile_entries": ("noted {} for a profile", "sentence", ""),
    "lexicon_read": ("learned words from {}", "memory", "memories"),
    "archived": ("archived {}", "faded memory", "faded memories"),
    "restored": ("brought {} back from the archive", "memory", "memories"),
    "reflections": ("wrote {}", "reflection", ""),
}
REPORTED = list(_SAID)

# The worker moves a schedule on as it comes due, so one that is this far behind has no worker.
LATE_AFTER = timedelta(minutes=5)


def in_words(counts: Mapping[str, Any]) -> str:
    """Empty where it did nothing."""
    if counts.get("lexicon_read") == counts.get("episodes"):
        # The usual case, and no news.
        counts = {**counts, "lexicon_read": 0}
    parts = [said.format(counted(counts[name], *nouns)) for name, (said, *nouns) in _SAID.items() if counts.get(name)]
    if not parts:
        return ""
    told = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"{told[0].upper()}{told[1:]}."


@dataclass(frozen=True)
class SleepSchedule:
    last: SleepRun | None
    last_in_words: str
    # None where an admin has removed or stopped the schedules.
    next_at: datetime | None
    next_in_words: str
    is_late: bool
    backlog: int


def last_and_next(visit: PageRequest) -> SleepSchedule:
    finished = SleepRun.objects.filter(team=visit.team, scope__in=visit.scope_ids).exclude(finished_at=None)
    last = finished.select_related("scope").order_by("-finished_at").first()
    backlog = Unconsolidated.objects.filter(scope__in=visit.scope_ids).count()
    functions = [NIGHTLY_SLEEP.function, *([IDLE_SLEEP.function] if backlog else [])]
    due = Schedule.objects.filter(func__in=functions).exclude(repeats=0).exclude(next_run=None).order_by("next_run")
    function, next_at = due.values_list("func", "next_run").first() or (None, None)
    now = timezone.now()
    is_late = bool(next_at and next_at < now - LATE_AFTER)
    if next_at is None:
        why = "No sleep is scheduled."
    elif is_late:
        why = "It is overdue. Check that the worker runs."
    else:
        next_at = max(next_at, now + timedelta(seconds=30))
        why = "The nightly sleep." if function == NIGHTLY_SLEEP.function else "As soon as the writing pauses."
    said = (in_words(last.counts) or "There was nothing to do.") if last else ""
    return SleepSchedule(last, said, next_at, why, is_late, backlog)
