"""Guard maintenance: keeping guards true to their steps through an edit. Pure."""

import re
from collections.abc import Sequence
from dataclasses import replace

from procedures.evolution import guard_text
from procedures.evolution.local import AT_START
from procedures.steps import Step


def follow(old: Sequence[Step], new: Sequence[Step]) -> list[Step]:
    """Untouched guards quote the new wording, and go with their step. One that a person reworded is theirs."""
    before, after = {step.id: step for step in old}, {step.id: step for step in new}
    first = next((step for step in new if not step.guards), None)
    steps = []
    for step in new:
        untouched = bool(step.guards and step.reason) and before[step.id].text == step.text
        if step.guard_kind.startswith(AT_START) and first:
            steps.append(step if step.guards in after else replace(step, guards=first.id))
        elif step.guards and step.guards not in after:
            if not untouched or first is None:
                steps.append(replace(step, guards="", guard_kind="", guard_things=""))
        else:
            steps.append(replace(step, text=_requoted(step, old, after)) if untouched else step)
    return steps


def _requoted(guard: Step, old: Sequence[Step], after: dict[str, Step]) -> str:
    """A guard quotes its own step first, and a checkpoint ends with the step after that."""
    own = [step for step in old if not step.guards]
    place = next((place for place, step in enumerate(own) if step.id == guard.guards), None)
    if place is None:
        return guard.text
    text = guard.text
    for following in own[place + 1 :]:
        if text.endswith(ending := guard_text.until(following.text)):
            text = text.removesuffix(ending) + guard_text.until(
                kept.text if (kept := after.get(following.id)) else None
            )
            break
    was, now = guard_text.named(own[place].text), guard_text.named(after[guard.guards].text)
    return re.sub(re.escape(was), lambda _: now, text, count=1)
