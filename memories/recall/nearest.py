"""Stage 3b: candidates by their meaning."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.database import fetch
from memories.recall.corpus import Corpus
from memories.vectors import Encoder, literal
from memories.vectors.current import INDEXED_DIMENSIONS

# Up to here an exact scan takes a few milliseconds, and misses nothing.
SCANNED_EXACTLY = 3_000
NEVER_SCANNED = 80_000
# A long memory can take several of the nearest places, so the index is asked for more chunks than memories.
CHUNKS_PER_MEMORY = 2
MOST_EF_SEARCH = 1_000
# How many places the index keeps in view to find 95% of the true top ten, by the number of memories. A question lies
# outside the crowd of the statements, so this is far more than pgvector's default. From benchmarks/speed.
EF_SEARCH = {10_000: 60, 100_000: 320, 1_000_000: 1_000}


@dataclass(frozen=True)
class Probe:
    """The query's vector, and the model that made it."""

    encoder: Encoder
    vector: np.ndarray

    @cached_property
    def params(self) -> dict[str, Any]:
        ranking = self.encoder.embedder.calibration.for_ranking(self.vector)
        return {"vector": literal(ranking), "model": self.encoder.model.pk}


def closeness(memory_ids: list[int], probe: Probe) -> dict[int, float]:
    """How far each of these stands above the model's noise on the query's topic. Those with no vector are missing."""
    calibration = probe.encoder.embedder.calibration
    rows = fetch(
        "SELECT memory_id, -min(vector <#> %s::halfvec) FROM memories_chunk"
        " WHERE memory_id = ANY(%s::bigint[]) AND model_id = %s GROUP BY 1",
        [literal(calibration.topic(probe.vector)), memory_ids, probe.encoder.model.pk],
    )
    return {memory_id: calibration.above_noise(product) for memory_id, product in rows}


def by_meaning(corpus: Corpus, probe: Probe, count: int) -> list[int]:
    if corpus.is_narrowed:
        found = [] if corpus.few_sql else _from_index(corpus, probe, count)
    else:
        found = _from_scan(corpus, probe, count) if _scan_is_quicker(corpus) else _from_index(corpus, probe, count)
    # Either shortcut gives up when too little of what lies near the query may be returned.
    return found if len(found) >= min(count, corpus.size) else _exactly(corpus, probe, count)


def _scan_is_quicker(corpus: Corpus) -> bool:
    """The index has to pass over other scopes' vectors, so its time grows as these scopes' share of it shrinks."""
    if corpus.size <= SCANNED_EXACTLY:
        return True
    if corpus.size > NEVER_SCANNED:
        return False
    [(indexed,)] = fetch("SELECT reltuples FROM pg_class WHERE oid = 'memories_chunk'::regclass")
    return corpus.size <= SCANNED_EXACTLY * indexed / corpus.size


def _from_scan(corpus: Corpus, probe: Probe, count: int) -> list[int]:
    """Exact. It looks at the memories only of the nearest chunks, which is several times quicker than `_exactly`."""
    rows = fetch(
        f"""
        SELECT memory_id FROM (
            SELECT memory_id, vector <#> %(vector)s::halfvec AS distance FROM memories_chunk
            WHERE model_id = %(model)s AND scope_id = ANY(%(scopes)s::int[])
            ORDER BY distance, memory_id DESC LIMIT %(chunks)s
        ) c WHERE {corpus.passes_sql("c.memory_id")} ORDER BY distance, memory_id DESC
        """,
        corpus.params | probe.params | {"chunks": count * CHUNKS_PER_MEMORY},
    )
    return list(dict.fromkeys(memory_id for (memory_id,) in rows))[:count]


def _exactly(corpus: Corpus, probe: Probe, count: int) -> list[int]:
    # A short list of ids is best looked up by itself.
    in_scopes = "true" if corpus.few_sql else "scope_id = ANY(%(scopes)s::int[])"
    rows = fetch(
        f"""
        SELECT memory_id FROM memories_chunk
        WHERE model_id = %(model)s AND {in_scopes} AND {corpus.among_sql("memory_id")}
        GROUP BY memory_id ORDER BY min(vector <#> %(vector)s::halfvec), memory_id DESC LIMIT %(count)s
        """,
        corpus.params | probe.params | {"count": count},
    )
    return [memory_id for (memory_id,) in rows]


def _from_index(corpus: Corpus, probe: Probe, count: int) -> list[int]:
    if probe.encoder.embedder.dimensions > INDEXED_DIMENSIONS:
        return []
    chunks = count * CHUNKS_PER_MEMORY
    breadth = min(max(chunks, _breadth(corpus.size)), MOST_EF_SEARCH)
    kind = f"halfvec({probe.encoder.embedder.dimensions:d})"
    rows = fetch(
        f"""
        -- With sorting off, the planner cannot prefer to read every chunk of the scopes.
        SELECT set_config('hnsw.ef_search', '{breadth:d}', true), set_config('jit', 'off', true),
            set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('enable_sort', 'off', true);
        SELECT memory_id, vector::{kind} <#> %(vector)s::{kind} AS distance FROM memories_chunk c
        WHERE model_id = %(model)s AND scope_id = ANY(%(scopes)s::int[]) AND {corpus.passes_sql("c.memory_id")}
        ORDER BY distance LIMIT %(chunks)s
        """,
        corpus.params | probe.params | {"chunks": chunks},
    )
    return list(dict.fromkeys(memory_id for memory_id, _ in sorted(rows, key=lambda row: row[1])))[:count]


def _breadth(size: int) -> int:
    return round(np.exp(np.interp(np.log(size), np.log(list(EF_SEARCH)), np.log(list(EF_SEARCH.values())))))
