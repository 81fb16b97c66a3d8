"""Consolidation. Sleep's first stage: reading a scope's new episodes, important ones first, and asserting what they
state.
"""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.access import Actor, lock_scope, open_scopes
from accounts.models import Level, Scope
from core.outages import as_outage
from facts.assertions import redraw
from facts.extraction import claims, conversations, llm, local
from facts.extraction.episodes import Episode, Extracted, ProfileSentence
from facts.llm_links import record_changes
from facts.models import Assertion, UnreadByLlm
from facts.models.timelines import RULES_VERSION
from facts.statements import Statement
from inference import judge
from inference.embedding import ModelUnavailable
from language.masking import MASK, masked
from memories import role_play
from memories.consolidation import StepResult, mark
from memories.models import Memory, Unconsolidated

logger = logging.getLogger(__name__)

# Few enough for an LLM to read within one task.
BATCH_MEMORIES = 40
BATCH_CHARS = 40_000
# A memory that has taken the worker down this often is passed over.
MOST_ATTEMPTS = 3
PREVIEWED_MEMORIES = 2_000
# After an LLM has failed. It is longer than the pause that follows a failure.
LLM_RETRY = timedelta(minutes=15)

# Stores what an LLM chose for a profile, with the scope locked.
KeepProfile = Callable[[Memory, Sequence[ProfileSentence]], None]


def consolidate_batch(scope: Scope, keep_profile: KeepProfile) -> StepResult:
    """The counts are empty when nothing was left."""
    outcome = StepResult()
    marks = _next_marks(scope)
    if not marks and _mark_more(scope):
        marks = _next_marks(scope)
    if not marks:
        return outcome
    if marks[0].attempts >= MOST_ATTEMPTS:
        _give_up(outcome, marks[0].memory)
        Assertion.objects.filter(source=marks[0].memory).update(rules=RULES_VERSION)
        Unconsolidated.objects.filter(pk=marks[0].pk, attempts__gte=MOST_ATTEMPTS).delete()
        return outcome
    tried = Unconsolidated.objects.filter(pk__in=[mark.pk for mark in marks])
    tried.update(attempts=F("attempts") + 1)
    try:
        return _read(scope, marks, keep_profile)
    except Exception as error:
        if as_outage(error) or isinstance(error, ModelUnavailable):
            # Or a disk that stays full would use up every memory's tries.
            tried.filter(attempts__gt=0).update(attempts=F("attempts") - 1)
        if isinstance(error, ModelUnavailable):
            return StepResult(notes=[f"{error} So facts wait for the next cycle."])
        raise


@transaction.atomic
def read_scope_again(actor: Actor, scope_name: str | None) -> int:
    """Have sleep read every memory of a scope afresh. What people set or decided stays. Returns how many there are."""
    scope = actor.scope_to_write(scope_name)
    actor.require(Level.MANAGE, scope)
    open_scopes([scope])
    ids = list(Memory.objects.filter(scope=scope).live().values_list("pk", flat=True))
    mark(ids)
    audit.record(actor, "sleep.reread", scope=scope.name, memories=len(ids))
    return len(ids)


@transaction.atomic
def _mark_more(scope: Scope) -> bool:
    """Once nothing new is left: what older rules have read, and what the LLM has yet to."""
    ids = set(Assertion.objects.filter(scope=scope).by_old_rules().values_list("source", flat=True)[:BATCH_MEMORIES])
    unread = UnreadByLlm.objects.filter(scope=scope, retry_at__lte=timezone.now())
    if not (ids or unread.exists()) or not lock_scope(scope):
        return False
    if not llm.is_in_use(scope.team):
        unread.delete()
    ids = ids or set(unread.order_by("pk").values_list("pk", flat=True)[:BATCH_MEMORIES])
    UnreadByLlm.objects.filter(pk__in=ids).delete()
    mark(list(ids))
    return bool(ids) or unread.exists()


def _read(scope: Scope, marks: Sequence[Unconsolidated], keep_profile: KeepProfile) -> StepResult:
    outcome = StepResult()
    memories = [mark.memory for mark in marks]
    episodes = conversations.episodes_of(memories)
    if llm.is_in_use(scope.team):
        # Before any tokens are spent on an answer that could not be checked.
        judge.load()
    # A memory that has failed once is not sent out again.
    by_llm = llm.extract(scope, list(episodes.values())) if episodes and not marks[0].attempts else Extracted()
    claims.drop_unlikely(by_llm, episodes)
    played = role_play.played(scope.pk, memories)
    outcome.notes += by_llm.notes
    outcome.counts += Counter(llm_tokens=by_llm.tokens, read_by_llm=len(by_llm.statements))
    # An LLM that is only slow goes on at once.
    retry_at = timezone.now() + (timedelta() if by_llm.statements else LLM_RETRY)
    if by_llm.waiting:
        UnreadByLlm.objects.filter(scope=scope).update(retry_at=retry_at)
    for memory in memories:
        try:
            statements, origin = _statements(episodes.get(memory.pk), by_llm)
            if memory.pk in played:
                statements = list(map(claims.held, statements))
            with transaction.atomic():
                if statements or by_llm.waiting or by_llm.statements or memory.assertions.exists():
                    lock_scope(scope)
                if not _take_mark(memory):
                    outcome.counts["changed_meanwhile"] += 1
                    continue
                counts = _record(scope, memory, statements, origin, was_read=memory.pk in by_llm.statements)
                if memory.pk in by_llm.waiting:
                    place = {"team_id": scope.team_id, "scope_id": scope.pk, "retry_at": retry_at}
                    UnreadByLlm.objects.update_or_create(memory=memory, defaults=place)
                elif memory.pk in by_llm.statements:
                    keep_profile(memory, by_llm.profile.get(memory.pk, ()))
                    record_changes(memory, by_llm.changes.get(memory.pk, ()))
            outcome.counts += counts
        except Exception as error:  # One bad memory must not block the rest. Its mark stays, to be tried alone.
            if as_outage(error) or isinstance(error, ModelUnavailable):
                raise
            logger.warning("Reading memory %s failed with %s", memory.uid, type(error).__name__)
            outcome.counts["retried"] += 1
    return outcome


def _statements(episode: Episode | None, by_llm: Extracted) -> tuple[list[Statement], str]:
    """The LLM's, and where it found none the local rules'."""
    if episode is None:
        return [], Assertion.Origin.LOCAL
    found = claims.checked_of_llm(
        list(filter(_tells_more_than_a_secret, by_llm.statements.get(episode.id, ()))), episode
    )
    if any(not each.doubtful for each in found):
        return found, Assertion.Origin.LLM
    own = claims.checked(_proposed(episode), episode.speaker)
    return (own, Assertion.Origin.LOCAL) if own else (found, Assertion.Origin.LLM)


def _proposed(episode: Episode) -> list[Statement]:
    # An assistant invents things.
    return [] if episode.is_assistants else list(filter(_tells_more_than_a_secret, local.extract(episode)))


def preview(scope: Scope) -> StepResult:
    """What the local rules would find. No LLM is asked."""
    found = [statement for _, statement in previewed_statements(scope.pk)]
    counts = Counter(_kind(statement.doubtful, statement.is_relation) for statement in found)
    return StepResult(counts + Counter(episodes=_marks(scope.pk).count()))


def previewed_statements(scope_id: int, *, checked: bool = True) -> list[tuple[Memory, Statement]]:
    """Where the judge is unavailable, all count as doubtful."""
    memories = [mark.memory for mark in _marks(scope_id).filter(attempts=0)[:PREVIEWED_MEMORIES]]
    episodes = conversations.episodes_of(memories)
    proposed = [(memory, _proposed(episodes[memory.pk])) for memory in memories if memory.pk in episodes]
    try:
        if checked:
            proposed = [(memory, claims.checked(own, episodes[memory.pk].speaker)) for memory, own in proposed]
    except ModelUnavailable:
        proposed = [(memory, list(map(claims.held, own))) for memory, own in proposed]
    return [(memory, each) for memory, own in proposed for each in own]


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
    for each in _marks(scope.pk).filter(attempts=0)[:BATCH_MEMORIES]:
        marks.append(each)
        chars += len(each.memory.content)
        if chars >= BATCH_CHARS:
            break
    return marks or list(_marks(scope.pk)[:1])


def _take_mark(memory: Memory) -> bool:
    """It may have been edited, retired or erased while it was being read. A change renews the mark."""
    return bool(
        Unconsolidated.objects.filter(pk=memory.pk, memory__revision=memory.revision, attempts__gt=0).delete()[0]
    )


def _record(
    scope: Scope, memory: Memory, statements: Sequence[Statement], origin: str, *, was_read: bool
) -> Counter[str]:
    # What an LLM found earlier must not give way to the local rules only because it is away now.
    new = redraw(scope, memory, statements, origin, spare_llm=not was_read)
    counts = Counter(_kind(each.status == Assertion.Status.DOUBTFUL, bool(each.slot.object_id)) for each in new)
    conflicts = Assertion.objects.filter(pk__in=[each.pk for each in new], contested=True).count()
    return counts + Counter(episodes=1, conflicts=conflicts)


def _kind(doubtful: bool, is_relation: bool) -> str:
    return "held_for_review" if doubtful else "relations" if is_relation else "facts"


def _give_up(outcome: StepResult, memory: Memory) -> None:
    outcome.counts["failed"] += 1
    outcome.notes.append(f"Memory {memory.uid} could not be read in {MOST_ATTEMPTS} tries, and was passed over.")
