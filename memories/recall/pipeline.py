"""A recall from start to end. `_search` runs the stages."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from django.conf import settings
from django.utils import timezone

from accounts.access import Actor
from core.errors import NotFound, located
from core.metrics import RECALL
from inference.embedding import ModelUnavailable
from memories import uses
from memories.filters import NEWEST_FIRST
from memories.lookup import live_memories
from memories.models import Memory
from memories.recall import candidates, ranking, reranking, updates
from memories.recall.corpus import Corpus, open_corpus
from memories.recall.days import without_empty_words
from memories.recall.expansion import Expander
from memories.recall.query import QueryVector, Terms, embed_query, look_up_terms, parse_query, text_to_embed
from memories.recall.signals import Pool
from memories.recall.types import NO_RERANK, NO_VECTORS, VECTORS_PENDING, Answer, Hit, QueryExplanation, RecallRequest
from memories.vectors import Encoder, current_encoder
from memories.working_memory import cue_terms

# Candidates from each of keywords and meaning, and from a named date, when few results are asked for.
CANDIDATES = 30
DATED_CANDIDATES = 15
# From each of the two again, for an assistant's answers.
ANSWER_CANDIDATES = 10

_aside = ThreadPoolExecutor(settings.REQUEST_THREADS, "embed-query")


class Stopwatch:
    """Where a request's time goes, stage by stage."""

    def __init__(self) -> None:
        self.laps_ms: dict[str, float] = {}
        self._since = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Count the time since the last lap towards this stage."""
        now = time.perf_counter()
        self.laps_ms[stage] = round(self.laps_ms.get(stage, 0) + (now - self._since) * 1000, 2)
        self._since = now


def recall(actor: Actor, request: RecallRequest, meanwhile: Callable[[], object] = tuple) -> Answer:
    """`meanwhile` is work of the caller's to do while the model embeds the query, if it does."""
    answer = _answer(actor, request, meanwhile)
    _use(actor, request, answer)
    return answer


def recall_batch(actor: Actor, requests: Sequence[RecallRequest]) -> list[Answer]:
    """If one query is refused, none counts as a use."""
    answers = []
    for index, request in enumerate(requests):
        with located(f"queries[{index}]"):
            answers.append(_answer(actor, request, tuple))
    for request, answer in zip(requests, answers, strict=True):
        _use(actor, request, answer)
    return answers


@RECALL.time()
def _answer(actor: Actor, request: RecallRequest, meanwhile: Callable[[], object]) -> Answer:
    scope_ids = request.scopes_of(actor)
    if not scope_ids:
        answer = Answer([])
    elif request.query.strip():
        answer = _search(actor, request, scope_ids, meanwhile)
    else:
        memories = Memory.objects.filter(team=actor.team, scope__in=scope_ids).for_display()
        newest = memories.filter(request.filters.condition()).order_by(*NEWEST_FIRST)
        answer = Answer([Hit(memory) for memory in newest[: request.n]])
    if request.strict and not answer.hits:
        raise NotFound("No memory matches. Try other words, fewer filters or other scopes.", code="no_results")
    return answer


def _search(actor: Actor, request: RecallRequest, scope_ids: list[int], meanwhile: Callable[[], object]) -> Answer:
    watch = Stopwatch()
    wanted = replace(request, n=max(request.n, reranking.POOL)) if request.rerank else request
    pool = _find_candidates(actor, wanted, scope_ids, watch, meanwhile)
    unrelated = request.mode == "hybrid" and bool(pool.candidates) and ranking.is_unrelated(pool)
    scores = ranking.score(pool, request.mode) if pool.candidates and not unrelated else None
    best = _pick_best(scores, wanted, pool, watch) if scores else []
    hits = _load_hits(best, scope_ids)
    watch.lap("results")
    degraded = _lacking_vectors(pool, request)
    if request.rerank:
        try:
            hits = reranking.rerank(hits, pool.query, pool.vector)
        except ModelUnavailable:
            degraded.append(NO_RERANK)
        watch.lap("rerank")
    if scores and hits and request.mode == "hybrid":
        hits = updates.reorder(hits, pool.query, pool.corpus, scores)
        watch.lap("updates")
    return Answer(hits[: request.n], degraded, _explain(pool, unrelated, watch), scores, pool.vector)


def _find_candidates(
    actor: Actor, request: RecallRequest, scope_ids: list[int], watch: Stopwatch, meanwhile: Callable[[], object]
) -> Pool:
    hybrid, count = request.mode == "hybrid", max(CANDIDATES, request.n)
    vector = None if request.mode == "keywords" else request.vector
    encoder = vector.encoder if vector else _encoder(request)
    query = parse_query(request.query, request.now or timezone.now(), actor.team.zone)
    if hybrid and encoder:
        query = without_empty_words(query, encoder.embedder)
    in_mind = cue_terms(actor, scope_ids, request.filters.session) if hybrid else []
    watch.lap("query")

    corpus = open_corpus(actor.team.pk, scope_ids, request.filters, encoder)
    query, terms = look_up_terms(query, in_mind, corpus, encoder if hybrid else None)
    # An answer has dozens of chunks and hundreds of words, and would crowd the rest out of one search for both.
    apart = hybrid and corpus.has_two_sides
    others, embedding = corpus.without_answers() if apart else corpus, None
    if encoder and not vector:
        # The model and the scan run on one core while the words are searched on another.
        text = text_to_embed(query, terms, corpus) if hybrid else query.text
        embedding = _aside.submit(_embed_and_scan, encoder, text, others, count)
    watch.lap("statistics")

    expander = Expander(corpus, query.words if hybrid else [], terms.frequencies, query.now)
    watch.lap("lexicon")
    by_words = candidates.by_keywords(corpus, terms.keywords, count)
    watch.lap("keywords")
    gatherer = candidates.Gatherer(corpus)
    meanwhile()
    if hybrid and embedding:
        gatherer.add(candidates.reaches_of(corpus, [by_words], []))
    vector, by_meaning = embedding.result() if embedding else (vector, None)
    watch.lap("embedding")

    literal_matches = []
    if vector and request.mode == "vectors":
        terms, by_words = replace(terms, keywords={}), []
    elif not query.weights and not query.periods:
        by_words = literal_matches = candidates.by_characters(corpus, query.text, count)
    if by_meaning is None:
        by_meaning = candidates.by_meaning(others, vector, count) if vector else []
    answers = _find_answers(corpus, terms, vector, max(ANSWER_CANDIDATES, request.n)) if apart else []
    watch.lap("vectors")

    reaches = dict.fromkeys([*by_words, *by_meaning], 0)
    if hybrid:
        by_date = candidates.by_date(corpus, query.periods, terms.keywords, vector, max(DATED_CANDIDATES, request.n))
        watch.lap("dates")
        reaches = candidates.reaches_of(corpus, [by_words, by_meaning], [*answers, *by_date, *expander.seeds()])
    gatherer.add(reaches)
    if found := gatherer.measured(list(terms.counted), vector):
        watch.lap("candidates")
    return Pool(found, query, terms, vector, corpus, expander, literal_matches, count)


def _embed_and_scan(
    encoder: Encoder, text: str, corpus: Corpus, count: int
) -> tuple[QueryVector | None, list[int] | None]:
    """Its thread has no connection, so where Postgres is to search, the nearest are None."""
    vector = embed_query(encoder, text)
    return vector, candidates.by_meaning(corpus, vector, count) if vector and corpus.cached_eligible else None


def _find_answers(corpus: Corpus, terms: Terms, vector: QueryVector | None, count: int) -> list[int]:
    by_words = candidates.by_keywords(corpus, terms.keywords, count, answers=True)
    return by_words + (candidates.by_meaning(corpus, vector, count, answers=True) if vector else [])


def _encoder(request: RecallRequest) -> Encoder | None:
    try:
        return None if request.mode == "keywords" else current_encoder()
    except ModelUnavailable:
        return None


def _pick_best(scores: ranking.Scores, request: RecallRequest, pool: Pool, watch: Stopwatch) -> list[ranking.Ranked]:
    hybrid = request.mode == "hybrid"
    # The share is set for the hybrid score. Of BM25 alone, a good match often has less.
    best = ranking.rank(scores, request.n, ranking.ARCHIVED_SHARE if hybrid else 0)
    watch.lap("ranking")
    return ranking.without_filler(best, pool) if request.no_filler and hybrid else best


def _load_hits(best: Sequence[ranking.Ranked], scope_ids: list[int]) -> list[Hit]:
    # One may have been moved or forgotten meanwhile.
    found = live_memories([each.id for each in best], scope_ids)
    return [Hit(found[each.id], each.score, each.signals, each.activation) for each in best if each.id in found]


def _lacking_vectors(pool: Pool, request: RecallRequest) -> list[str]:
    if request.mode == "keywords" or (pool.vector and not pool.corpus.lacks_vectors):
        return []
    return [VECTORS_PENDING if pool.vector else NO_VECTORS]


def _explain(pool: Pool, unrelated: bool, watch: Stopwatch) -> QueryExplanation:
    return QueryExplanation(
        terms=pool.terms.shown,
        periods=pool.query.periods,
        asks_about_past=pool.query.asks_about_past,
        cues=pool.terms.cues,
        unrelated=unrelated,
        expansions=pool.expander.expansions,
        corrections=pool.terms.corrections,
        timings_ms=watch.laps_ms,
    )


def _use(actor: Actor, request: RecallRequest, answer: Answer) -> None:
    # With no query it is browsing.
    if request.reinforce and request.query.strip():
        uses.reinforce(actor, [hit.memory for hit in answer.hits])
