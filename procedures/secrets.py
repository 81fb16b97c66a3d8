"""Secret masking: showing steps with their secrets masked, and keeping the secrets when what was shown comes back
changed.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from language.masking import unmasked
from language.secrets import mask
from procedures.steps import Step


def masked_steps(steps: Sequence[Step], *, but: Collection[str] = ()) -> list[Step]:
    """Those whose text is in `but` stay whole."""
    return [step if step.text in but or step.marked in but else replace(step, text=mask(step.text)) for step in steps]


def with_secrets(steps: Sequence[Step], stored: Sequence[Step], *, in_new_steps: bool) -> list[Step]:
    """Each step gets back the secrets of the stored one with its id. Raises Invalid where one would come to show."""
    texts = {step.id: step.text for step in stored}
    for_new = "\n".join(texts.values()) if in_new_steps else ""
    return [
        step
        if step.text == texts.get(step.id)
        else replace(step, text=unmasked(step.text, texts.get(step.id, for_new), "steps"))
        for step in steps
    ]
