"""The sleep stage that notices changes: each statement of a memory is compared with those of its nearest neighbours."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.access import lock_scope
from accounts.models import Scope
from inference.embedding import ModelUnavailable
from inference.heads import Heads
from memories import role_play
from memories.consolidation import StepResult
from memories.filters import Filters
from memories.models import LIVE_STATES, Memory, Update
from memories.progress import Cursor
from memories.recall.candidates import by_keywords, by_meaning
from memories.recall.corpus import Corpus, open_corpus
from memories.recall.query import QueryVector
from memories.updates import detection, links, other_languages
from memories.updates.detection import Said
from memories.updates.links import Found
from memories.updates.other_languages import Sentence
from memories.vectors import Encoder, backlog

# Raise the version with new weights or rules, and every scope is read again.
CURSOR = Cursor("changes", version=2)
SLICE_MEMORIES = 40
# For each statement, by its meaning and again by its words.
NEIGHBOURS, NEIGHBOURS_BY_WORDS = 100, 20
# The neighbour in this place counts as half as near as the first.
HALF_NEAR = 10
# An assistant's long answers, which are never compared, would take all the nearest places.
_MAY_BE_COMPARED = ~Q(role=Memory.Role.TOOL) & ~Q(role=Memory.Role.ASSISTANT, length__gt=detection.ASSISTANT_CHARS // 6)


def step(scope: Scope) -> StepResult:
    ids = CURSOR.peek(scope, SLICE_MEMORIES)
    read = list(Memory.objects.filter(pk__in=ids).live().only("revision"))
    memories = list(detection.comparable().filter(pk__in=ids, scope=scope))
    try:
        found = _find(scope, memories)
    except ModelUnavailable as error:
        CURSOR.postpone(scope)
        return StepResult(notes=[f"{error} So noticing changes waits for the next cycle."])
    with transaction.atomic():
        if not lock_scope(scope):
            return StepResult()
        pairs = {(each.earlier.pk, each.later.pk) for each in found}
        before = {(earlier, later): pk for pk, earlier, later in _links_to(ids).values_list("pk", "earlier", "later")}
        Update.objects.filter(pk__in=[pk for pair, pk in before.items() if pair not in pairs]).delete()
        links.record(found)
        CURSOR.advance_past(scope, ids, read)
    changed = {each.earlier.pk for each in found if each.confidence >= links.SURE and each.later.pk in ids}
    return StepResult(+Counter(changes_read=len(ids), updated=len(changed)))


def preview(scope: Scope) -> StepResult:
    return StepResult(+Counter(changes_read=CURSOR.count_unread(scope)))


def _links_to(ids: Sequence[int]) -> QuerySet[Update]:
    """Those that are the detector's to withdraw. A forgotten memory keeps its links, for when it is restored."""
    own = Update.objects.filter(later__in=ids, by_hand=False, by_llm=False, undone=False)
    return own.filter(earlier__state__in=LIVE_STATES, later__state__in=LIVE_STATES)


def _find(scope: Scope, memories: Sequence[Memory]) -> list[Found]:
    """A neighbour may be the earlier or the later, so the order of arrival does not matter."""
    played = role_play.played(scope.pk, memories)
    read = {memory.pk: [] if memory.pk in played else detection.said_in(memory) for memory in memories}
    foreign = [memory for memory in memories if memory.pk not in played and other_languages.is_foreign(memory)]
    if not foreign and not any(read.values()):
        return []
    encoder = backlog.worker_encoder()
    stating = [*(id for id, each in read.items() if each), *(memory.pk for memory in foreign)]
    if waiting := backlog.next_batch(backlog.pending().filter(pk__in=stating)):
        backlog.embed_batch(encoder, waiting)
    corpus = open_corpus(scope.team_id, [scope.pk], Filters()).narrowed(_MAY_BE_COMPARED)
    # The judge reads English alone, and without the heads nothing reads the rest.
    read |= {memory.pk: [] for memory in foreign}
    statements = [said for each in read.values() for said in each]
    vectors = encoder.embedder.embed_queries([said.statement.text for said in statements])
    near = [
        _neighbours(corpus, QueryVector(encoder, vector), said)
        for said, vector in zip(statements, vectors, strict=True)
    ]
    # What is linked already is judged again.
    linked = list(_links_to(list(read)).values_list("earlier", "later"))
    for earlier, later in linked:
        for said, nearness in zip(statements, near, strict=True):
            if said.memory.pk == later:
                nearness[earlier] = 1
    others = list(detection.comparable().filter(pk__in=set[int]().union(*near) - read.keys(), scope=scope))
    foreign_others = {memory.pk: memory for memory in [*foreign, *filter(other_languages.is_foreign, others)]}
    read |= {memory.pk: detection.said_in(memory) for memory in others if memory.pk not in foreign_others}
    likely, across = [], []
    for said, nearness in zip(statements, near, strict=True):
        pairs = detection.pairs_of(said, [other for id in sorted(nearness) for other in read.get(id, ())])
        own = (pair for pair in pairs if not _is_left_to(pair.later.memory, said.memory))
        likely += detection.likeliest(said, own, nearness)
        nearest = sorted(nearness.keys() & foreign_others.keys(), key=nearness.__getitem__)[
            -other_languages.NEIGHBOURS :
        ]
        across += [(said.memory, foreign_others[id]) for id in nearest]
    found = detection.judged(likely)
    if (foreign or across) and (heads := Heads.of(encoder.embedder)):
        reader = other_languages.Reader(heads)
        found += reader.changes([*across, *_foreign_neighbours(corpus, encoder, reader.sentences_of(foreign), linked)])
    return found


def _foreign_neighbours(
    corpus: Corpus, encoder: Encoder, sentences: Sequence[Sentence], linked: Sequence[tuple[int, int]]
) -> list[tuple[Memory, Memory]]:
    own = {each.memory.pk: each.memory for each in sentences}
    pairs = [(earlier, later) for earlier, later in linked if later in own]
    for each in sentences:
        nearest = by_meaning(corpus, QueryVector(encoder, each.reading.embedding), other_languages.NEIGHBOURS)
        pairs += [(id, each.memory.pk) for id in nearest]
    others = detection.comparable().in_bulk({id for id, _ in pairs})
    return [(others[id], own[pk]) for id, pk in pairs if id in others and not _is_left_to(others[id], own[pk])]


def _is_left_to(later: Memory, memory: Memory) -> bool:
    """The later one finds this memory when it is read itself, and can then weigh it against others."""
    return later.pk > memory.pk and later.created_at >= memory.updated_at


def _neighbours(corpus: Corpus, vector: QueryVector, said: Said) -> dict[int, float]:
    """By their ids, how near they are in meaning."""
    terms = dict.fromkeys(said.topic.typical_terms, 0.7) | said.topic.rarity
    nearest = [id for id in by_meaning(corpus, vector, NEIGHBOURS) if id != said.memory.pk]
    by_words = dict.fromkeys(by_keywords(corpus, terms, NEIGHBOURS_BY_WORDS), 0.0)
    return by_words | {id: 1 / (1 + place / HALF_NEAR) for place, id in enumerate(nearest)}
