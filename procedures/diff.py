"""The step diff: what became of each step between two versions. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from procedures.steps import Step


@dataclass(frozen=True)
class Change:
    """One step. Positions count from 1, and a side on which the step is absent has None."""

    id: str
    old_step: int | None
    new_step: int | None
    old_text: str | None
    new_text: str | None
    reason: str


@dataclass(frozen=True)
class Difference:
    """A step that was both reworded and moved is in both lists. One that others merely pushed along is kept."""

    added: list[Change]
    removed: list[Change]
    changed: list[Change]
    moved: list[Change]
    kept: list[Change]


def compare(
    old_steps: Sequence[Step], new_steps: Sequence[Step], dropped: Mapping[str, str] | None = None
) -> Difference:
    """`dropped` says why steps were taken out, by their ids."""
    why = dropped or {}
    old = {step.id: (place, step.text) for place, step in enumerate(old_steps, 1)}
    new_ids = {step.id for step in new_steps}
    before, after = [id for id in old if id in new_ids], [step.id for step in new_steps if step.id in old]
    in_order = {before[index] for index, _ in aligned(before, after)}
    removed = [
        Change(id, place, None, text, None, why.get(id, "")) for id, (place, text) in old.items() if id not in new_ids
    ]
    difference = Difference([], removed, [], [], [])
    for place, step in enumerate(new_steps, 1):
        old_place, old_text = old.get(step.id, (None, None))
        change = Change(step.id, old_place, place, old_text, step.text, step.reason)
        if old_place is None:
            difference.added.append(change)
            continue
        if old_text != step.text:
            difference.changed.append(change)
        if step.id not in in_order:
            difference.moved.append(change)
        elif old_text == step.text:
            difference.kept.append(change)
    return difference


def aligned(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The indexes of the equal items that stand in the same order on both sides."""
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]
