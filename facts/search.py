"""Fact search, by words and by meaning. Procedures share its ranking."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import transaction
from django.db.models import QuerySet

from core.database import execute, fetch, release_connection, subquery
from facts import search_index
from facts.models import Fact
from inference.embedding import ModelUnavailable
from language import secrets
from memories.recall.query import QueryVector, distinct_words, weigh
from memories.recall.ranking import close_enough, shares_words
from memories.recall.types import NO_VECTORS, VECTORS_PENDING
from memories.vectors import Encoder, current_encoder, literal

# The best match by words gains as much as standing this many spreads of the model's noise closer in meaning.
WORDS_WEIGHT = 3.0

# In `degraded`: so many facts are new that the older of them cannot be found yet.
WORDS_PENDING = "facts_pending"
# What one search indexes while its caller waits: the words of thousands, the vectors of hundreds.
INLINE_ENTRIES = 2_000
INLINE_PASSAGE_CHARS = 6_000
# From each of words and meaning, when few results are asked for.
CANDIDATES = 60

_INDEXED_SQL = """
    SELECT bool_or(e.terms IS NULL OR e.secrets_version IS DISTINCT FROM %(version)s), array_agg(DISTINCT e.model_id)
    FROM ({facts}) f (id, slot_id, value_digest, category)
    LEFT JOIN facts_searchentry e USING (slot_id, value_digest, category)
"""
_CANDIDATES_SQL = """
    WITH pool AS MATERIALIZED (
        SELECT f.id, CASE WHEN e.terms && %(terms)s::text[] THEN e.terms END AS terms,
            CASE WHEN e.model_id = %(model)s THEN -(e.vector <#> %(vector)s::halfvec) END AS meaning,
            CASE WHEN e.model_id = %(model)s THEN -(e.vector <#> %(topic)s::halfvec) END AS topic
        FROM ({facts}) f (id, slot_id, value_digest, category)
        JOIN facts_searchentry e USING (slot_id, value_digest, category)
    ), rarity AS MATERIALIZED (
        SELECT term, (%(weights)s::float[])[array_position(%(terms)s::text[], term)]
            * ln(((SELECT count(*) FROM pool) + 1)::float / (count(*) + 0.5)::float) AS weight
        FROM (SELECT unnest(terms) AS term FROM pool) hits WHERE term = ANY(%(terms)s::text[]) GROUP BY term
    ), scored AS (
        SELECT id, CASE WHEN terms IS NULL THEN 0 ELSE (SELECT sum(weight) FROM rarity WHERE term = ANY(terms)) END
            AS words, meaning, topic
        FROM pool
    )
    SELECT *, (SELECT count(*) FROM pool), (SELECT array_agg(term) FROM rarity) FROM (
        (SELECT * FROM scored WHERE words > 0 ORDER BY words DESC, meaning DESC NULLS LAST, id DESC LIMIT %(count)s)
        UNION (SELECT * FROM scored WHERE meaning IS NOT NULL ORDER BY meaning DESC, id DESC LIMIT %(count)s)
    ) best
"""


@dataclass(frozen=True)
class Candidate:
    id: int
    words: float
    meaning: float | None
    topic: float | None


def vector_params(query_vector: QueryVector | None) -> dict[str, object]:
    if query_vector is None:
        return dict.fromkeys(["model", "vector", "topic"])
    return query_vector.params | {"topic": literal(query_vector.topic)}


def heights(candidates: Sequence[Candidate], query_vector: QueryVector | None) -> dict[int, float]:
    """How far each stands above the model's noise on the query's topic, whether or not they share a word."""
    if query_vector is None:
        return {}
    above_noise = query_vector.encoder.embedder.calibration.above_noise
    return {each.id: above_noise(each.topic) for each in candidates if each.topic is not None}


def by_rarity(weights: Mapping[str, float], holders: Mapping[str, int], size: int) -> dict[str, float]:
    """Each held term's weight times its inverse document frequency among `size` records."""
    return {term: weights[term] * math.log((size + 1) / (count + 0.5)) for term, count in holders.items()}


def rank(candidates: Sequence[Candidate], query_vector: QueryVector | None) -> list[int]:
    most_words = max((each.words for each in candidates), default=0) or 1
    meanings = [each.meaning for each in candidates if each.meaning is not None]
    typical = float(np.median(meanings)) if meanings else 0.0
    spread = query_vector.encoder.embedder.noise_spread if query_vector else 1.0

    def score(each: Candidate) -> tuple[float, int]:
        closer = 0.0 if each.meaning is None else (each.meaning - typical) / spread
        return WORDS_WEIGHT * each.words / most_words + closer, each.id

    return [each.id for each in sorted(candidates, key=score, reverse=True)]


@dataclass(frozen=True)
class FactResults:
    facts: list[Fact] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)


def search_facts(queryset: QuerySet[Fact], text: str, n: int, vector: QueryVector | None = None) -> FactResults:
    """The best `n` of these facts, which the caller must be known to read. Call it outside a transaction.

    `vector` is for a caller that has embedded the text already.
    """
    try:
        facts_sql = subquery(queryset.order_by().values("pk", "slot", "value_digest", "category"))
    except EmptyResultSet:
        return FactResults()
    [(lacks_words, models)] = fetch(_INDEXED_SQL.format(facts=facts_sql), {"version": secrets.VERSION})
    if models is None:
        return FactResults()
    degraded = [WORDS_PENDING] if lacks_words and search_index.index_words(queryset, INLINE_ENTRIES) else []
    query_vector = vector or _embed(text, degraded)
    if query_vector and (lacks_words or models != [query_vector.encoder.model.pk]):
        embed_waiting(query_vector.encoder, queryset, degraded)
    weights = term_weights(text)
    params = {"terms": list(weights), "weights": list(weights.values()), "count": max(n, CANDIDATES)}
    with transaction.atomic():
        # Compiling this statement would take longer than running it.
        execute("SET LOCAL jit = off")
        rows = fetch(_CANDIDATES_SQL.format(facts=facts_sql), params | vector_params(query_vector))
    if not rows:
        return FactResults([], degraded)
    candidates, size, known_terms = [Candidate(*row[:4]) for row in rows], rows[0][4], rows[0][5] or ()
    best = best_of(candidates, text, query_vector, size, known_terms, is_degraded=bool(degraded))[:n]
    found = {fact.pk: fact for fact in queryset.filter(pk__in=best).select_related("slot__entity", "slot__object")}
    return FactResults([found[pk] for pk in best if pk in found], degraded)


def term_weights(text: str) -> dict[str, float]:
    return weigh(distinct_words(text)) | {search_index.whole_term(text): 1.0}


def best_of(
    candidates: Sequence[Candidate],
    text: str,
    query_vector: QueryVector | None,
    size: int,
    known_terms: Collection[str],
    *,
    is_degraded: bool,
) -> list[int]:
    """The ids of those worth returning, out of `size` facts which hold these of the query's terms."""
    asked, needed = distinct_words(text), close_enough(size)
    # Punctuation has a vector too, but no topic.
    close = {pk for pk, height in heights(candidates, query_vector).items() if asked and height >= needed}
    # While vectors are missing, that nothing comes close says nothing.
    if not (close or is_degraded or search_index.whole_term(text) in known_terms or shares_words(asked, known_terms)):
        return []
    return rank([each for each in candidates if each.words or each.id in close], query_vector)


def embed_waiting(encoder: Encoder, facts: QuerySet[Fact], degraded: list[str]) -> None:
    """As many of these facts' entries as a caller can wait for."""
    waiting = search_index.lacking_vectors(encoder, facts).order_by("-slot", "-pk")
    passages = list(waiting.values_list("pk", "passage")[:INLINE_ENTRIES])
    affordable = sum(chars <= INLINE_PASSAGE_CHARS for chars in accumulate(len(each) for _, each in passages))
    release_connection()
    try:
        search_index.index_vectors(encoder, passages[:affordable])
    except ModelUnavailable:
        affordable = 0
    if affordable < len(passages):
        degraded.append(VECTORS_PENDING)


def _embed(text: str, degraded: list[str]) -> QueryVector | None:
    try:
        encoder = current_encoder()
        release_connection()
        return QueryVector(encoder, encoder.embedder.embed_queries([text])[0])
    except ModelUnavailable:
        degraded.append(NO_VECTORS)
        return None
