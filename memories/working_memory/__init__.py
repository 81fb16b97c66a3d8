"""Working memory: a few slots and the latest turns, per scope, agent and session."""

from memories.working_memory.buffer import Contents, contents, cue_terms, find_slot, latest_turns, slots_in_mind
from memories.working_memory.slots import (
    SlotDraft,
    add,
    clear,
    commit_promotion,
    drop_expired,
    prepare_promotion,
    remove,
)

__all__ = [
    "Contents",
    "SlotDraft",
    "add",
    "clear",
    "commit_promotion",
    "contents",
    "cue_terms",
    "drop_expired",
    "find_slot",
    "latest_turns",
    "prepare_promotion",
    "remove",
    "slots_in_mind",
]
