"""Reading documents from Postgres into the arrays of an index."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.database import fetch_binary
from memories.search_cache.index import COUNT_BITS, MOST_COUNT, Batch

_ALWAYS = {"id": np.int64, "key": np.int64, "scope": np.int32, "length": np.int32}
_BATCH = """
    WITH d AS MATERIALIZED (
        SELECT *, (%(first)s + row_number() OVER (ORDER BY id) - 1)::int AS row FROM ({documents}) d
        WHERE key = ANY(%(keys)s::bigint[]) AND {within}
    )
    SELECT * FROM (SELECT string_agg({numbers}, '' ORDER BY row), array_agg({label} ORDER BY row) FROM d) documents, (
        SELECT array_agg(term), string_agg(int4send(holders), ''), string_agg(postings, '') FROM (
            SELECT term, count(*)::int AS holders,
                string_agg(int4send(row << {bits} | least(t.count, {most})), '') AS postings
            FROM d, LATERAL ({terms}) t (term, count) GROUP BY term
        ) each
    ) postings, (
        SELECT string_agg(int4send(row), ''), string_agg(halfvec_send(v.vector), '')
        FROM d, LATERAL ({vectors} OFFSET 0) v (vector)
    ) vectors
"""


@dataclass(frozen=True, eq=False)
class Source:
    """One kind of document. Triggers must note its changes in `memories.models.Change`, under the same `kind`."""

    kind: str
    # SQL for `team`, `scope`, `id`, `key`, `length` and the `columns`.
    documents: str
    columns: Mapping[str, type]
    # SQL for the terms, with their counts, and for the vectors of the document `d`. The model is `%(model)s`.
    terms: str
    vectors: str
    # SQL with the `team` and `scope` of each vector, to tell an index's size before it is read.
    sizes: str
    # Text that many documents share, kept as the column `label`.
    label: str = "''::text"


@dataclass(frozen=True)
class Place:
    """What one index holds."""

    source: Source
    team_id: int
    # None for all of the team's scopes.
    scope_id: int | None
    model_id: int
    dimensions: int

    @property
    def within(self) -> str:
        return f"team = {self.team_id:d}" + ("" if self.scope_id is None else f" AND scope = {self.scope_id:d}")

    def count_vectors(self, most: int) -> int:
        sql = f"SELECT count(*) FROM (SELECT FROM ({self.source.sizes}) v WHERE {self.within} LIMIT %(most)s) few"
        return fetch_binary(sql, {"model": self.model_id, "most": most})[0][0]

    def keys(self, most: int) -> list[int]:
        found = f"SELECT key FROM ({self.source.documents}) d WHERE {self.within} LIMIT %s"
        [(packed,)] = fetch_binary(f"SELECT string_agg(int8send(key), '') FROM ({found}) few", [most])
        return np.unique(_array(packed, ">i8")).tolist()

    def read(self, keys: Sequence[int], first_row: int) -> Batch:
        source, kinds = self.source, {**_ALWAYS, **self.source.columns}
        numbers = " || ".join(f"float8send({name})" for name in kinds)
        sql = _BATCH.format(**vars(source), within=self.within, numbers=numbers, bits=COUNT_BITS, most=MOST_COUNT)
        params = {"keys": list(keys), "first": first_row, "model": self.model_id}
        [(values, labels, terms, holders, postings, owners, vectors)] = fetch_binary(sql, params)
        table = _array(values, ">f8").reshape(-1, len(kinds))
        columns: dict[str, np.ndarray] = {
            name: table[:, place].astype(kind) for place, (name, kind) in enumerate(kinds.items())
        }
        columns["label"] = np.array(list(map(sys.intern, labels or ())), object)
        rows = _array(owners, ">i4").astype(np.int32)
        order = np.argsort(rows, kind="stable")
        # Each vector starts with four bytes of header.
        matrix = _array(vectors, ">f2").reshape(-1, self.dimensions + 2)[order, 2:].astype(np.float32)
        return Batch(columns, _postings(terms or [], holders, postings), rows[order], matrix)


def _postings(terms: list[str], holders: bytes | None, postings: bytes | None) -> dict[str, bytes]:
    counts = _array(holders, ">i4")
    numbered = np.repeat(np.arange(len(terms), dtype=np.uint64) << 32, counts) | _array(postings, ">u4")
    packed, ends = np.sort(numbered).astype(np.uint32).tobytes(), (4 * np.cumsum(counts)).tolist()
    return {term: packed[start:end] for term, start, end in zip(terms, [0, *ends], ends, strict=False)}


def _array(packed: bytes | None, kind: Any) -> np.ndarray:
    return np.frombuffer(packed or b"", kind)
