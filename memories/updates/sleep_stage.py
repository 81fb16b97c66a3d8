"""The sleep stage that notices changes: each statement of a memory is compared with those of its nearest neighbours."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.access import lock_scope
from accounts.models import Scope
from inference.embedding import ModelUnavailable
from memories.consolidation import StepResult
from memories.filters import Filters
from memories.models import LIVE_STATES, Memory, Update
from memories.progress import Cursor, read_again
from memories.recall.candidates import by_keywords, by_meaning
from memories.recall.corpus import Corpus, open_corpus
from memories.recall.query import QueryVector
from memories.updates import detection, links
from memories.updates.classifier import Meanings, fitted
from memories.updates.detection import Said
from memories.updates.links import Found
from memories.vectors import Encoder, backlog

# Raise the version with new weights or rules, and every scope is read again.
CURSOR = Cursor("changes", version=1)
SLICE_MEMORIES = 40
# For each statement, by its meaning and again by its words.
NEIGHBOURS = 8
# An assistant's long answers, which are never compared, would take all the nearest places.
_MAY_BE_COMPARED = ~Q(role=Memory.Role.TOOL) & ~Q(role=Memory.Role.ASSISTANT, length__gt=detection.ASSISTANT_CHARS // 6)


def step(scope: Scope) -> StepResult:
    ids = CURSOR.peek(scope, SLICE_MEMORIES)
    revisions = _revisions(ids)
    memories = list(detection.comparable().filter(pk__in=ids, scope=scope))
    try:
        found = _find(scope, memories)
    except ModelUnavailable:
        CURSOR.postpone(scope)
        return StepResult(notes=["The embedding model is unavailable, so noticing changes waits for the next cycle."])
    with transaction.atomic():
        if not lock_scope(scope):
            return StepResult()
        pairs = {(each.earlier.pk, each.later.pk) for each in found}
        before = {(earlier, later): pk for pk, earlier, later in _links_to(ids).values_list("pk", "earlier", "later")}
        Update.objects.filter(pk__in=[pk for pair, pk in before.items() if pair not in pairs]).delete()
        links.record(found)
        CURSOR.advance(scope, ids)
        if edited := _revisions(ids) - revisions:
            read_again([id for id, _ in edited])
    changed = {each.earlier.pk for each in found if each.confidence >= links.SURE and each.later.pk in ids}
    return StepResult(+Counter(changes_read=len(ids), updated=len(changed)))


def preview(scope: Scope) -> StepResult:
    return StepResult(+Counter(changes_read=CURSOR.count_unread(scope)))


def _revisions(ids: Sequence[int]) -> set[tuple[int, int]]:
    return set(Memory.objects.filter(pk__in=ids).live().values_list("pk", "revision"))


def _links_to(ids: Sequence[int]) -> QuerySet[Update]:
    """Those that are the detector's to withdraw. A forgotten memory keeps its links, for when it is restored."""
    own = Update.objects.filter(later__in=ids, by_hand=False, undone=False)
    return own.filter(earlier__state__in=LIVE_STATES, later__state__in=LIVE_STATES)


def _find(scope: Scope, memories: Sequence[Memory]) -> list[Found]:
    """A neighbour may be the earlier or the later, so the order of arrival does not matter."""
    read = {memory.pk: detection.said_in(memory) for memory in memories}
    statements = [said for each in read.values() for said in each]
    if not statements:
        return []
    encoder = backlog.worker_encoder()
    if waiting := backlog.next_batch(backlog.pending().filter(pk__in=[id for id, each in read.items() if each])):
        backlog.embed_batch(encoder, waiting)
    meanings = Meanings(encoder.embedder, fitted().weights["descriptions"], fitted().weights["samples"])
    meanings.embed([said.scored.statement for said in statements])
    corpus = open_corpus(scope.team_id, [scope.pk], Filters()).narrowed(_MAY_BE_COMPARED)
    linked = list(_links_to(list(read)).values_list("earlier", "later"))
    near = [
        _neighbours(corpus, encoder, meanings, said) | {old for old, new in linked if new == said.memory.pk}
        for said in statements
    ]
    others = detection.comparable().filter(pk__in=set().union(*near) - read.keys(), scope=scope)
    read |= {memory.pk: detection.said_in(memory) for memory in others}
    candidates = []
    for said, ids in zip(statements, near, strict=True):
        pairs = detection.pairs_of(said, [other for id in sorted(ids) for other in read.get(id, ())])
        candidates.append([pair for pair in pairs if not _is_left_to(pair.later.memory, said.memory)])
    return detection.by_meaning(candidates, meanings)


def _is_left_to(later: Memory, memory: Memory) -> bool:
    """The later one finds this memory when it is read itself, and can then weigh it against others."""
    return later.pk > memory.pk and later.created_at >= memory.updated_at


def _neighbours(corpus: Corpus, encoder: Encoder, meanings: Meanings, said: Said) -> set[int]:
    vector = QueryVector(encoder, meanings.vectors[said.scored.statement.text])
    terms = dict.fromkeys(fitted().typical_terms(said.scored), 0.7) | said.scored.rarity
    return {*by_meaning(corpus, vector, NEIGHBOURS), *by_keywords(corpus, terms, NEIGHBOURS)}
