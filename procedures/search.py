"""Search for procedures and their known failures, by words and by meaning. They are ranked as facts are."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from core.database import Loader, look_up, release_connection
from core.postgres import replicas
from facts.search import Candidate, by_rarity, heights, rank, vector_params
from inference.embedding import ModelUnavailable
from memories.recall.query import QueryVector, distinct_words, weigh
from memories.recall.ranking import close_enough, shares_words
from memories.recall.types import NO_VECTORS, VECTORS_PENDING
from memories.vectors import current_encoder
from procedures.models import Entry, KnownFailure, Procedure
from procedures.search_index import index_vectors

# What one search embeds while its caller waits. The worker does the rest.
INLINE_ENTRIES = 16
# Many procedures have a step that runs the tests, and one is about running them.
STEP_WORD_WEIGHT = 0.4
# In spreads of the model's noise. Instructions resemble each other, so even among few it takes more than for a memory.
CLOSE_ENOUGH = 2.9
# Further behind the closest than this, a procedure has only the field in common with the task.
MOST_BEHIND = 1.5

# A known failure fits if it holds this share of the query's words, or the query holds that share of its error's.
SHARE_OF_QUERY, SHARE_OF_PASTED, SHARE_OF_ERROR = 1 / 3, 0.65, 0.6
# A known failure must score this share of the best one's words, or it only comes from the same tool.
SHARE_OF_BEST = 0.75
KNOWN_FAILURES = 3

_FAILURES_SQL = """
    SELECT id,
        ARRAY(SELECT term FROM unnest(%(terms)s::text[]) term WHERE term = ANY(terms)),
        ARRAY(SELECT term FROM unnest(%(terms)s::text[]) term WHERE term = ANY(error_terms)),
        cardinality(error_terms),
        CASE WHEN model_id = %(model)s THEN -(vector <#> %(vector)s::halfvec) END,
        CASE WHEN model_id = %(model)s THEN -(vector <#> %(topic)s::halfvec) END
    FROM procedures_knownfailure WHERE procedure_id = ANY(%(ids)s::bigint[])
"""
_IN_USE_SQL = "SELECT id FROM procedures_procedure p WHERE scope_id = ANY(%s::int[]) AND retired_at IS NULL"
_WITH_FAILURES_SQL = f"""
    SELECT procedure_id, bool_or(terms && %s::text[]) FROM procedures_knownfailure
    WHERE procedure_id = ANY(ARRAY({_IN_USE_SQL})) GROUP BY 1
"""
_LACKING_SQL = """
    SELECT FROM procedures_entry WHERE procedure_id = ANY(%(ids)s::bigint[]) AND model_id IS DISTINCT FROM %(model)s
    UNION ALL SELECT FROM procedures_knownfailure
    WHERE procedure_id = ANY(%(ids)s::bigint[]) AND model_id IS DISTINCT FROM %(model)s LIMIT 1
"""
_PROCEDURES = Loader(Procedure, "scope")
_MATCHES_SQL = """
    SELECT procedure_id,
        ARRAY(SELECT term FROM unnest(%(terms)s::text[]) term WHERE term = ANY(terms)),
        ARRAY(SELECT term FROM unnest(%(terms)s::text[]) term WHERE term = ANY(heading_terms)),
        CASE WHEN model_id = %(model)s
            THEN -least(heading_vector <#> %(vector)s::halfvec, body_vector <#> %(vector)s::halfvec) END,
        CASE WHEN model_id = %(model)s
            THEN -least(heading_vector <#> %(topic)s::halfvec, body_vector <#> %(topic)s::halfvec) END
    FROM procedures_entry WHERE procedure_id = ANY(%(ids)s::bigint[])
"""


@dataclass(frozen=True)
class ProcedureResults:
    procedures: list[Procedure] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)
    known_failures: list[KnownFailure] = field(default_factory=list)


def search_procedures(queryset: QuerySet[Procedure], task: str, n: int) -> ProcedureResults:
    """The best `n` of these procedures, which the caller must be known to read, by their task or an error of theirs.

    Call it outside a transaction.
    """
    # With whatever the caller's queryset adds to them.
    return _search(list(queryset.values_list("pk", flat=True)), task, n, queryset.select_related("scope").in_bulk)


def search_in_use(scope_ids: Sequence[int], task: str, n: int) -> ProcedureResults:
    """As `search_procedures`, of all that are in use in these scopes."""
    return _search([pk for (pk,) in look_up(_IN_USE_SQL, [list(scope_ids)])], task, n, _load)


def _load(ids: list[int]) -> dict[int, Procedure]:
    return {each.pk: each for each in _PROCEDURES.where("t.id = ANY(%s::bigint[])", [ids])}


def _search(ids: list[int], task: str, n: int, load: Callable[[list[int]], dict[int, Procedure]]) -> ProcedureResults:
    if not ids or not (asked := distinct_words(task)):
        return ProcedureResults()
    # "How do I" lies close to any list of steps, whatever follows it, so only the content words are embedded.
    query_vector, degraded = _embed(ids, " ".join(word.typed for word in asked))
    weights = weigh(asked)
    rows = look_up(_MATCHES_SQL, {"ids": ids, "terms": list(weights), **vector_params(query_vector)})
    worth = _worth(weights, [row[1] for row in rows])
    candidates, by_words = [], set()
    for pk, terms, in_heading, meaning, topic in rows:
        score = sum(worth[term] * (1 if term in in_heading else STEP_WORD_WEIGHT) for term in terms)
        candidates.append(Candidate(pk, score, meaning, topic))
        # Without a vector, that it does not come close says nothing, so a word of its heading will do.
        if shares_words(asked, terms) or (in_heading and meaning is None):
            by_words.add(pk)
    # A procedure gets followed, so each must fit by itself: a stray word in common is not enough.
    fitting = by_words | _close(candidates, query_vector)
    failures = _fitting_failures(ids, task, query_vector)
    by_task = [pk for pk in rank(candidates, query_vector) if pk in fitting]
    best = list(dict.fromkeys([*by_task, *(failure.procedure_id for failure in failures)]))[:n]
    found = load(best) if best else {}
    return ProcedureResults([found[pk] for pk in best if pk in found], degraded, failures)


def search_known_failures(scope_ids: Sequence[int], error: str) -> list[KnownFailure]:
    """Those that best fit an error, in scopes that the caller must be known to read. Call it outside a transaction."""
    asked = distinct_words(error)
    sharing = dict(look_up(_WITH_FAILURES_SQL, [list(weigh(asked)), list(scope_ids)])) if asked else {}
    # None fits without a word in common, so most recalls are spared a second embedding.
    if not any(sharing.values()):
        return []
    ids = list(sharing)
    return _fitting_failures(ids, error, _embed(ids, " ".join(word.typed for word in asked))[0])


def _fitting_failures(ids: list[int], query: str, query_vector: QueryVector | None) -> list[KnownFailure]:
    # A pasted error shares "fatal" and "git" with many others, while a person's own words share few with the right one.
    asked, is_pasted = distinct_words(query), ": " in query
    needed = max(2, (SHARE_OF_PASTED if is_pasted else SHARE_OF_QUERY) * len(asked))
    weights = weigh(asked)
    rows = look_up(_FAILURES_SQL, {"ids": ids, "terms": list(weights), **vector_params(query_vector)})
    worth = _worth(weights, [row[1] for row in rows])
    candidates, by_words = {}, set()
    for pk, terms, in_error, error_size, meaning, topic in rows:
        score = sum(worth[term] * (1 if term in in_error else STEP_WORD_WEIGHT) for term in terms)
        candidates[pk] = Candidate(pk, score, meaning, topic)
        shared = sum(word.term in terms for word in asked)
        is_quoted = len(in_error) > 1 and len(in_error) >= SHARE_OF_ERROR * error_size
        if is_quoted or shared == len(asked) or (in_error and shared >= needed):
            by_words.add(pk)
    ranked = rank(list(candidates.values()), query_vector)
    # Models have seen few error messages, so meaning alone finds one for any talk of trouble.
    fitting = by_words | _close(list(candidates.values()), query_vector).intersection(
        row[0] for row in rows if row[2] and not is_pasted
    )
    best = [pk for pk in ranked if pk in fitting]
    best = [pk for pk in best if candidates[pk].words >= SHARE_OF_BEST * candidates[best[0]].words][:KNOWN_FAILURES]
    found = KnownFailure.objects.only("procedure").in_bulk(best)
    return [found[pk] for pk in best if pk in found]


def _worth(weights: Mapping[str, float], held: Sequence[Sequence[str]]) -> dict[str, float]:
    """`held` has the query's terms that each row holds."""
    return by_rarity(weights, Counter(term for terms in held for term in terms), len(held))


def _close(candidates: list[Candidate], query_vector: QueryVector | None) -> set[int]:
    above = heights(candidates, query_vector)
    needed = max(CLOSE_ENOUGH, close_enough(len(candidates)), max(above.values(), default=0) - MOST_BEHIND)
    return {pk for pk, height in above.items() if height >= needed}


def _embed(ids: list[int], task: str) -> tuple[QueryVector | None, list[str]]:
    try:
        encoder = current_encoder()
        release_connection()
        [vector] = encoder.embedder.embed_queries([task])
        is_behind = look_up(_LACKING_SQL, {"ids": ids, "model": encoder.model.pk})
        if is_behind:
            replicas.leave()
        more = is_behind and index_vectors(encoder, Entry.objects.filter(pk__in=ids), INLINE_ENTRIES)
    except ModelUnavailable:
        return None, [NO_VECTORS]
    return QueryVector(encoder, vector), [VECTORS_PENDING] if more else []
