"""The facts that hold, for context and search: found in the search cache, and read without the ORM."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from core.database import Loader
from facts import search, search_index
from facts.models import Fact
from facts.search import Candidate, FactResults
from language import secrets
from memories.recall.query import QueryVector
from memories.search_cache import Index, IndexSet, Source, open_indexes

# Changes are noted by slot, since that is all that a fact and its entry have in common.
FACTS = Source(
    "fact",
    documents=f"""
        SELECT f.team_id AS team, f.scope_id AS scope, f.id, f.slot_id AS key, 0 AS length, e.id AS entry_id, e.terms,
            date_part('epoch', valid_from) AS valid_from,
            coalesce(date_part('epoch', valid_to), 'infinity') AS valid_to,
            (SELECT object_id IS NOT NULL FROM facts_slot WHERE id = f.slot_id)::int AS is_relation,
            (e.terms IS NULL OR e.secrets_version <> {secrets.VERSION})::int AS lacks_words
        FROM facts_fact f LEFT JOIN LATERAL (
            SELECT id, terms, secrets_version FROM facts_searchentry
            WHERE slot_id = f.slot_id AND value_digest = f.value_digest AND category = f.category LIMIT 1
        ) e ON true WHERE known_to IS NULL
    """,
    columns={"valid_from": np.float64, "valid_to": np.float64, "is_relation": bool, "lacks_words": bool},
    terms="SELECT unnest(d.terms), 1",
    vectors="SELECT vector FROM facts_searchentry WHERE id = d.entry_id AND model_id = %(model)s",
    sizes="SELECT team_id AS team, scope_id AS scope FROM facts_fact WHERE known_to IS NULL",
)

_FACTS = Loader(Fact, "scope", "slot", "slot__entity", "slot__object")
_HOLDING = """
    t.scope_id = ANY(%(scopes)s::int[]) AND t.known_to IS NULL
    AND t.valid_from <= %(now)s AND coalesce(t.valid_to > %(now)s, true)
"""


def permanent_facts(scope_ids: list[int], now: datetime, most: int) -> list[Fact]:
    """The oldest first, in scopes that the caller must be known to read."""
    ids = f"SELECT id FROM facts_fact t WHERE permanent AND {_HOLDING} ORDER BY id + 0 LIMIT %(most)s"
    return _FACTS.where(f"t.id = ANY(ARRAY({ids})) ORDER BY t.id", {"scopes": scope_ids, "now": now, "most": most})


def search_current(
    team_id: int,
    scope_ids: list[int],
    text: str,
    vector: QueryVector | None,
    n: int,
    now: datetime,
    *,
    relations: bool | None = None,
) -> FactResults:
    """As `search_facts`, with the vector that recall has made. `relations` asks for only those, or for none."""

    def is_wanted(index: Index) -> np.ndarray:
        holds = (index["valid_from"] <= now.timestamp()) & (index["valid_to"] > now.timestamp())
        return holds if relations is None else holds & (index["is_relation"] == relations)

    def cached() -> IndexSet | None:
        everything = open_indexes(FACTS, team_id, scope_ids, vector.encoder) if vector else None
        return everything and everything.only(is_wanted)

    facts, degraded = cached(), []
    if vector and facts and (waiting := facts.only(lambda index: index["lacks_words"] | index["lacks_vectors"])).size:
        degraded = _catch_up(sorted(waiting.ids())[-search.INLINE_ENTRIES - 1 :], vector)
        facts = cached()
    if vector is None or facts is None:
        holding = Fact.objects.filter(team=team_id, scope__in=scope_ids).known().holding(now).select_related("scope")
        wanted = holding if relations is None else holding.filter(slot__object__isnull=not relations)
        return search.search_facts(wanted, text, n, vector)
    if not facts.size:
        return FactResults()
    weights = search.term_weights(text)
    holders = facts.frequencies(weights)
    candidates = _candidates(facts, search.by_rarity(weights, holders, facts.size), vector, max(n, search.CANDIDATES))
    best = search.best_of(candidates, text, vector, facts.size, holders, is_degraded=bool(degraded))[:n]
    params = {"ids": best, "scopes": scope_ids, "now": now}
    by_id = "t.id = ANY(ARRAY(SELECT id FROM unnest(%(ids)s::bigint[]) asked (id) WHERE EXISTS ("
    by_id += f"SELECT FROM (SELECT * FROM facts_fact WHERE id = asked.id OFFSET 0) t WHERE {_HOLDING})))"
    found = {fact.pk: fact for fact in _FACTS.where(by_id, params)} if best else {}
    return FactResults([found[pk] for pk in best if pk in found], degraded)


def _catch_up(ids: Sequence[int], vector: QueryVector) -> list[str]:
    """Index these facts, as far as a caller can wait. Returns what is `degraded` even so."""
    waiting = Fact.objects.filter(pk__in=ids)
    degraded = [search.WORDS_PENDING] if search_index.index_words(waiting, search.INLINE_ENTRIES) else []
    search.embed_waiting(vector.encoder, waiting, degraded)
    return degraded


def _candidates(facts: IndexSet, worth: dict[str, float], vector: QueryVector, count: int) -> list[Candidate]:
    by_words = facts.by_words(worth, count, damping=(0, 0), then_by=vector.for_ranking)
    ids = list({*by_words, *facts.by_meaning(vector.for_ranking, count)})
    words = (facts.counts(ids, list(worth)) > 0) @ np.array(list(worth.values()))
    meanings, topics = (facts.products(ids, each) for each in (vector.for_ranking, vector.topic))
    return [
        Candidate(id, own, *((meanings[id][0], topics[id][0]) if id in meanings else (None, None)))
        for id, own in zip(ids, words.tolist(), strict=True)
    ]
