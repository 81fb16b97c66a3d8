"""The consolidation queue: the memories that sleep has yet to read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.database import execute
from memories.models import LIVE_STATES

MOST_NOTES = 20


@dataclass
class StepResult:
    """What a step of sleep did."""

    counts: Counter[str] = field(default_factory=Counter)
    # For the report. They name memories by id, and quote none.
    notes: list[str] = field(default_factory=list)

    def add(self, other: "StepResult") -> None:
        self.counts += other.counts
        self.notes = list(dict.fromkeys([*self.notes, *other.notes]))[:MOST_NOTES]


def mark(memory_ids: Sequence[int]) -> None:
    """After a write or a change. Of these, the live ones are to be read at their present revision."""
    execute(
        """
        DELETE FROM memories_unconsolidated WHERE memory_id = ANY(%(ids)s::bigint[]);
        INSERT INTO memories_unconsolidated (memory_id, team_id, scope_id, importance, since, attempts)
        SELECT id, team_id, scope_id, importance, updated_at, 0 FROM memories_memory
        WHERE id = ANY(%(ids)s::bigint[]) AND state = ANY(%(live)s)
        """,
        {"ids": list(memory_ids), "live": list(LIVE_STATES)},
    )
