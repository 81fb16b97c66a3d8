"""The links between changes that an LLM has found. Call this with the scope locked."""

from collections.abc import Sequence

from language.masking import masking
from language.sentences import spans
from memories.models import Memory, Update
from memories.updates import links

CONFIDENCE = 0.9


@masking()
def record_changes(later: Memory, changed: Sequence[tuple[int, str]]) -> None:
    """Each is an earlier memory's id, and the value in it that is out of date, if that is known."""
    own = Update.objects.filter(later=later, by_hand=False, undone=False)
    own.filter(by_llm=True).exclude(earlier__in=[id for id, _ in changed]).delete()
    memories = Memory.objects.live().filter(scope=later.scope_id).in_bulk([id for id, _ in changed])
    found = [
        links.Found(earlier, later, CONFIDENCE, _sentence_with(value, earlier.content), (0, len(later.content)))
        for id, value in changed
        if (earlier := memories.get(id)) and (earlier.occurred_at, earlier.pk) < (later.occurred_at, later.pk)
    ]
    links.record(found)
    own.filter(earlier__in=[each.earlier for each in found]).update(by_llm=True)


def _sentence_with(value: str, text: str) -> links.Span:
    holding = (span for span in spans(text) if value and value in text[slice(*span)])
    return next(holding, (0, len(text)))
