"""Consolidation. Sleep's first stage: reading a scope's new episodes, important ones first, and asserting what they
state.
"""

import logging
from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, QuerySet

from accounts.access import lock_scope
from accounts.models import Scope
from core.outages import as_outage
from facts.assertions import assert_from
from facts.extraction import llm, local
from facts.extraction.episodes import Episode, Extracted
from facts.models import Assertion
from facts.statements import Statement
from language.masking import MASK, masked, masking
from memories.attention import digests
from memories.consolidation import StepResult
from memories.models import Memory, Summary, Unconsolidated

logger = logging.getLogger(__name__)

# Few enough for an LLM to read within one task.
BATCH_MEMORIES = 40
BATCH_CHARS = 40_000
# A memory that has taken the worker down this often is passed over.
MOST_ATTEMPTS = 3
PREVIEWED_MEMORIES = 2_000


def consolidate_batch(scope: Scope) -> StepResult:
    """The counts are empty when nothing was left."""
    outcome = StepResult()
    marks = _next_marks(scope)
    if not marks:
        return outcome
    if marks[0].attempts >= MOST_ATTEMPTS:
        _give_up(outcome, marks[0].memory)
        Unconsolidated.objects.filter(pk=marks[0].pk, attempts__gte=MOST_ATTEMPTS).delete()
        return outcome
    tried = Unconsolidated.objects.filter(pk__in=[mark.pk for mark in marks])
    tried.update(attempts=F("attempts") + 1)
    try:
        return _read(scope, marks)
    except Exception as error:
        if as_outage(error):
            # Or a disk that stays full would use up every memory's tries.
            tried.filter(attempts__gt=0).update(attempts=F("attempts") - 1)
        raise


def _read(scope: Scope, marks: Sequence[Unconsolidated]) -> StepResult:
    outcome = StepResult()
    memories = [mark.memory for mark in marks]
    episodes = _episodes(memories)
    # A memory that has failed once is not sent out again.
    by_llm = llm.extract(scope.team, list(episodes.values())) if episodes and not marks[0].attempts else Extracted()
    outcome.notes += by_llm.notes
    outcome.counts += Counter(llm_tokens=by_llm.tokens, read_by_llm=len(by_llm.statements))
    for memory in memories:
        try:
            if memory.pk in by_llm.statements:
                statements, origin = by_llm.statements[memory.pk], Assertion.Origin.LLM
            else:
                statements = local.extract(episodes[memory.pk]) if memory.pk in episodes else []
                origin = Assertion.Origin.LOCAL
            outcome.counts += _record(scope, memory, list(filter(_tells_more_than_a_secret, statements)), origin)
        except Exception as error:  # One bad memory must not block the rest. Its mark stays, to be tried alone.
            if as_outage(error):
                raise
            logger.warning("Reading memory %s failed with %s", memory.uid, type(error).__name__)
            outcome.counts["retried"] += 1
    return outcome


def preview(scope: Scope) -> StepResult:
    """What the local rules would find. No LLM is asked."""
    found = [statement for _, statement in previewed_statements(scope.pk)]
    counts = Counter(_kind(statement.doubtful, statement.is_relation) for statement in found)
    return StepResult(counts + Counter(episodes=_marks(scope.pk).count()))


def previewed_statements(scope_id: int) -> list[tuple[Memory, Statement]]:
    memories = [mark.memory for mark in _marks(scope_id).filter(attempts=0)[:PREVIEWED_MEMORIES]]
    episodes = _episodes(memories)
    said = (
        (memory, each) for memory in memories if memory.pk in episodes for each in local.extract(episodes[memory.pk])
    )
    return [(memory, each) for memory, each in said if _tells_more_than_a_secret(each)]


def _tells_more_than_a_secret(statement: Statement) -> bool:
    names = [statement.entity, statement.key, statement.value if statement.is_relation else ""]
    rest = MASK.sub("", masked(statement.value, statement.key))
    is_only_a_mask = rest != statement.value and not any(map(str.isalnum, rest))
    return not is_only_a_mask and not any(map(MASK.search, names))


def _marks(scope_id: int) -> QuerySet[Unconsolidated]:
    marks = Unconsolidated.objects.filter(scope=scope_id).order_by("-importance", "memory")
    return marks.select_related("memory__author", "memory__team").defer("memory__terms", "memory__metadata")


def _next_marks(scope: Scope) -> list[Unconsolidated]:
    """Fresh ones in a batch. Those that were in a batch that failed come last, and alone."""
    marks, chars = [], 0
    for mark in _marks(scope.pk).filter(attempts=0)[:BATCH_MEMORIES]:
        marks.append(mark)
        chars += len(mark.memory.content)
        if chars >= BATCH_CHARS:
            break
    return marks or list(_marks(scope.pk)[:1])


@masking()
def _episodes(memories: Sequence[Memory]) -> dict[int, Episode]:
    # An assistant invents things, and a summary or a digest only repeats other memories.
    summaries = set(Summary.objects.filter(memory__in=memories).values_list("pk", flat=True))
    return {
        memory.pk: Episode(
            memory.pk, memory.content, _speaker(memory), memory.occurred_at, memory.title, memory.team.zone
        )
        for memory in memories
        if memory.role != Memory.Role.ASSISTANT and memory.pk not in summaries and digests.TAG not in memory.tags
    }


def _speaker(memory: Memory) -> str:
    return memory.speaker.strip() or memory.role or memory.author.name


@transaction.atomic
def _record(scope: Scope, memory: Memory, statements: Sequence[Statement], origin: str) -> Counter[str]:
    if statements:
        lock_scope(scope)
    # It may have been edited, retired or erased while it was being read. A change renews the mark.
    mark = Unconsolidated.objects.filter(pk=memory.pk, memory__revision=memory.revision, attempts__gt=0)
    if not mark.delete()[0]:
        return Counter(changed_meanwhile=1)
    if not statements:
        return Counter(episodes=1)
    new = assert_from(scope, memory, statements, origin)
    counts = Counter(_kind(each.status == Assertion.Status.DOUBTFUL, bool(each.slot.object_id)) for each in new)
    conflicts = Assertion.objects.filter(pk__in=[each.pk for each in new], contested=True).count()
    return counts + Counter(episodes=1, conflicts=conflicts)


def _kind(doubtful: bool, is_relation: bool) -> str:
    return "held_for_review" if doubtful else "relations" if is_relation else "facts"


def _give_up(outcome: StepResult, memory: Memory) -> None:
    outcome.counts["failed"] += 1
    outcome.notes.append(f"Memory {memory.uid} could not be read in {MOST_ATTEMPTS} tries, and was passed over.")
