"""The diff view: the difference between two versions as one list, to be read from top to bottom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import template

from language.secrets import mask
from procedures.diff import Change, compare
from procedures.secrets import masked_steps
from procedures.steps import Step

register = template.Library()
# For text that comes from an annotation, which no model field masks.
register.filter(mask)


@dataclass(frozen=True)
class Line:
    # added, removed, reworded, moved or kept. A step that was both reworded and moved is `reworded`.
    kind: str
    change: Change
    is_moved: bool


def lines_between(old: Sequence[Step], new: Sequence[Step], dropped: Mapping[str, str]) -> list[Line]:
    """In the new order, with each removed step after the one that it used to follow."""
    found = compare(masked_steps(old), masked_steps(new), dropped)
    moved = {change.id for change in found.moved}
    kinds = {"kept": found.kept, "moved": found.moved, "reworded": found.changed, "added": found.added}
    by_id = {each.id: Line(kind, each, each.id in moved) for kind, changes in kinds.items() for each in changes}
    lines = [by_id[step.id] for step in new]
    for change in found.removed:
        earlier = {step.id for step in old[: change.old_step]} - moved
        place = max((index for index, line in enumerate(lines, 1) if line.change.id in earlier), default=0)
        lines.insert(place, Line("removed", change, False))
    return lines


@register.filter
def proposed_lines(proposal: Any) -> list[Line]:
    """For a row of `open_proposals`."""
    return lines_between([Step(**fields) for fields in proposal.base_step_data], proposal.steps, proposal.dropped)
