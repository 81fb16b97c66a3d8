"""The stages of sleep, in order. None merges or deletes a memory."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from accounts.models import Scope
from facts import consolidation
from memories import archive
from memories.consolidation import StepResult
from memories.lexicon import sleep_stage
from memories.progress import Cursor
from memories.updates import sleep_stage as changes_stage
from sleep import profile
from sleep.reflections import stage as reflection_stage

Step = Callable[[Scope], StepResult]


@dataclass(frozen=True)
class Stage:
    name: str
    # Does a bounded piece of work and counts it. No counts mean that none was left. Running it twice does no harm.
    step: Step
    # Counts all that the stage would do, and changes nothing.
    preview: Step
    # Where it keeps its place, if being behind should make a scope due for sleep.
    cursor: Cursor | None = None


def _counting(function: Callable[[Scope], Counter[str]]) -> Step:
    return lambda scope: StepResult(function(scope))


STAGES = [
    Stage(
        "extraction",
        partial(consolidation.consolidate_batch, keep_profile=profile.keep_from_llm),
        consolidation.preview,
    ),
    Stage("changes", changes_stage.step, changes_stage.preview, changes_stage.CURSOR),
    Stage("profile", profile.step, profile.preview, profile.CURSOR),
    Stage("lexicon", _counting(sleep_stage.learn_slice), _counting(sleep_stage.preview)),
    Stage(
        "archive",
        _counting(lambda scope: archive.refresh_slice(scope.pk)),
        _counting(lambda scope: archive.preview(scope.pk)),
    ),
    Stage("reflection", _counting(reflection_stage.step), _counting(reflection_stage.preview)),
]

# What every report shows.
COUNTS = {
    "episodes": "Memories read for facts.",
    "facts": "Statements of a fact that they held.",
    "relations": "Statements of a relation that they held.",
    "held_for_review": "Doubtful statements, which are not asserted.",
    "conflicts": "Statements that contradict a protected value.",
    "failed": "Memories that could not be read.",
    "read_by_llm": "The other episodes were read by the local rules.",
    "llm_tokens": "Sent and received.",
    "updated": "Memories that a later one was found to change.",
    "profile_entries": "Sentences newly noted for a profile.",
    "lexicon_read": "Memories read for the lexicon.",
    "archived": "Memories that had faded.",
    "restored": "Memories that no longer belonged in the archive.",
    "reflections": "New reflections.",
}


def shown(counts: Counter[str]) -> dict[str, int]:
    return {name: counts[name] for name in COUNTS}
