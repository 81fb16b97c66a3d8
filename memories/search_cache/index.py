"""An in-memory index of documents: their columns, postings and vectors. Pure.

An index never changes. A change makes a new one, which shares the large arrays, so searches need no lock.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numkong
import numpy as np
from django.utils.functional import cached_property

# A posting is one 32-bit number: the document's row, and below it how often the term occurs there.
COUNT_BITS = 8
MOST_COUNT = 2**COUNT_BITS - 1
# Of a very common term only the newest postings are scored. Candidates are then scored on all their terms.
MOST_POSTINGS = 50_000
# What Python spends on a term beside its postings.
TERM_BYTES = 150
# Scanning a vector in place is about this many times quicker than picking it out.
SCAN_ADVANTAGE = 8


@dataclass(frozen=True)
class Batch:
    """Documents to add. Their rows go on from the index's last."""

    # With `id`, `scope`, `length` and `key`, which is what the change log names.
    columns: dict[str, np.ndarray]
    postings: dict[str, bytes]
    # The row of each vector, ascending.
    owners: np.ndarray
    vectors: np.ndarray


@dataclass(frozen=True)
class Vectors:
    """Quantised to a byte for each dimension, as differences from a centre. A cosine is then out by about 0.0002."""

    # Its rows beyond those of `owners` are room for the next, so that a write does not copy them all.
    codes: np.ndarray
    owners: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    scales: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))
    centre: np.ndarray | np.float32 = field(default_factory=np.float32)

    def extended(self, owners: np.ndarray, vectors: np.ndarray) -> "Vectors":
        if not len(owners):
            return self
        start, end, codes = len(self.owners), len(self.owners) + len(owners), self.codes
        if end > len(codes):
            codes = np.empty((end + end // 4, codes.shape[1]), np.int8)
            codes[:start] = self.codes[:start]
        centre = self.centre if start else vectors.mean(axis=0)
        codes[start:end], scales = _quantised(vectors - centre)
        return Vectors(codes, np.concatenate([self.owners, owners]), np.concatenate([self.scales, scales]), centre)

    def scan(self, query: np.ndarray, places: np.ndarray | slice) -> np.ndarray:
        """In the order of their products with the query, but on another scale."""
        products = numkong.cdist(_quantised(query[None])[0], self.codes[places], metric="dot", out_dtype="float32")
        return np.asarray(products)[0] * self.scales[places]

    def spans(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each row's vectors start, and how many it has."""
        rows = rows.astype(np.int32)
        starts = self.owners.searchsorted(rows)
        return starts, self.owners.searchsorted(rows, "right") - starts

    def best_products(self, rows: np.ndarray, query: np.ndarray) -> np.ndarray:
        """For each row, that of its nearest vector. NaN where it has none."""
        (starts, counts), best = self.spans(rows), np.full(len(rows), np.nan)
        if total := counts.sum():
            firsts, query = np.cumsum(counts) - counts, query.astype(np.float32)
            places = np.arange(total) + np.repeat(starts - firsts, counts)
            # Not BLAS, whose last digit depends on a row's place, so that equal vectors would not tie.
            products = np.einsum("vd,d->v", self.codes[places].astype(np.float32), query) * self.scales[places]
            best[counts > 0] = np.maximum.reduceat(products, firsts[counts > 0]) + self.centre @ query
        return best


def _quantised(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales.astype(np.float32)


@dataclass(frozen=True)
class Index:
    """A document that changes gets a new row, and its old one is no longer `live`."""

    vectors: Vectors
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    live: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    postings: dict[str, bytes] = field(default_factory=dict)
    posting_bytes: int = 0
    # The rows in the order of their ids, and those ids.
    by_id: tuple[np.ndarray, np.ndarray] = field(default_factory=lambda: (np.empty(0, int), np.empty(0, int)))

    @classmethod
    def empty(cls, dimensions: int, room: int = 0) -> "Index":
        return cls(Vectors(np.empty((room, dimensions), np.int8)))

    def without(self, keys: Collection[int]) -> "Index":
        return replace(self, live=self.live & ~np.isin(self["key"], list(keys))) if len(self.live) else self

    def extended(self, batch: Batch) -> "Index":
        vectors = self.vectors.extended(batch.owners, batch.vectors)
        rows = np.arange(len(batch.columns["id"])) + len(self.live)
        added = batch.columns | {"lacks_vectors": vectors.spans(rows)[1] == 0}
        columns = {name: np.concatenate([self.columns.get(name, new[:0]), new]) for name, new in added.items()}
        postings = self.postings | {term: self.postings.get(term, b"") + new for term, new in batch.postings.items()}
        order = np.argsort(columns["id"], kind="stable").astype(np.int32)
        live = np.concatenate([self.live, np.ones(len(rows), bool)])
        size = self.posting_bytes + sum(map(len, batch.postings.values()))
        return Index(vectors, columns, live, postings, size, (order, columns["id"][order]))

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.live))

    @cached_property
    def nbytes(self) -> int:
        used = self.vectors.codes[: len(self.vectors.owners)]
        arrays = [used, self.vectors.owners, self.vectors.scales, self.live, *self.by_id, *self.columns.values()]
        return sum(each.nbytes for each in arrays) + self.posting_bytes + TERM_BYTES * len(self.postings)

    @cached_property
    def _totals(self) -> dict[str, int]:
        return {}

    def total(self, column: str) -> int:
        if column not in self._totals:
            self._totals[column] = int((self[column] * self.live).sum())
        return self._totals[column]

    def postings_of(self, term: str) -> np.ndarray:
        """Those of live rows, ascending."""
        packed = np.frombuffer(self.postings.get(term, b""), np.uint32)
        return packed if self.size == len(self.live) else packed[self.live[packed >> COUNT_BITS]]

    def counts(self, rows: np.ndarray, term: str) -> np.ndarray:
        if not len(packed := np.frombuffer(self.postings.get(term, b""), np.uint32)):
            return np.zeros(len(rows), int)
        found = packed.take(packed.searchsorted(rows.astype(np.uint32) << COUNT_BITS), mode="clip")
        return (found & MOST_COUNT) * (found >> COUNT_BITS == rows)

    def rows_of(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these ids it holds, and the rows of those."""
        order, in_order = self.by_id
        rows = order[in_order.searchsorted(ids, "right") - 1]
        holds = (self["id"][rows] == ids) & self.live[rows]
        return holds, rows[holds]


class IndexSet:
    """Several indexes, searched as one. Results are the documents' ids, and of equals the higher id comes first."""

    def __init__(self, indexes: Iterable[Index], scans: dict[Any, np.ndarray] | None = None) -> None:
        self._indexes = [index for index in indexes if index.size]
        self._scans = {} if scans is None else scans
        self.size = sum(index.size for index in self._indexes)

    def only(self, test: Callable[[Index], np.ndarray]) -> "IndexSet":
        return IndexSet((replace(index, live=index.live & test(index)) for index in self._indexes), self._scans)

    def total(self, column: str) -> int:
        return sum(index.total(column) for index in self._indexes)

    def ids(self) -> list[int]:
        return [id for index in self._indexes for id in index["id"][index.live].tolist()]

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """In how many documents each term occurs. Those that occur in none are left out."""
        found = dict.fromkeys(terms, 0)
        for index in self._indexes:
            for term in found.keys() & index.postings.keys():
                found[term] += len(index.postings_of(term))
        return {term: count for term, count in found.items() if count}

    def holding(self, terms: Sequence[str], most: int, column: str, scope_id: int | None = None) -> dict[int, Any]:
        """Of the newest `most` with the first term, those that hold the others too, each with this column's value."""
        found: list[tuple[int, Any]] = []
        for index in self._indexes:
            rows = index.postings_of(terms[0]) >> COUNT_BITS
            rows = (rows if scope_id is None else rows[index["scope"][rows] == scope_id])[-most:]
            for term in terms[1:]:
                rows = rows[index.counts(rows, term) > 0]
            found += zip(index["id"][rows].tolist(), index[column][rows].tolist(), strict=True)
        return dict(sorted(found, reverse=True)[:most])

    def by_words(
        self, weights: Mapping[str, float], count: int, damping: tuple[float, float], then_by: np.ndarray | None = None
    ) -> list[int]:
        """By BM25, with a `damping` of so much and so much for each term of length. Ties go by nearness `then_by`."""
        found: list[tuple[float, float, int]] = []
        for index in self._indexes:
            scores = np.zeros(len(index.live), np.float32)
            for term in (term for term in weights if term in index.postings):
                packed = index.postings_of(term)[-MOST_POSTINGS:]
                rows, counts = (packed >> COUNT_BITS).astype(np.intp), packed & MOST_COUNT
                scores[rows] += weights[term] * counts / (counts + damping[0] + damping[1] * index["length"][rows])
            rows = _highest(scores, count, above=0)
            near = np.zeros(len(rows)) if then_by is None else index.vectors.best_products(rows, then_by)
            found += _first(count, scores[rows], np.nan_to_num(near, nan=-np.inf), index["id"][rows])
        return [id for *_, id in sorted(found, reverse=True)[:count]]

    def by_meaning(self, query: np.ndarray, count: int) -> list[int]:
        found: list[tuple[float, int]] = []
        for index in (index for index in self._indexes if len(index.vectors.owners)):
            rows = self._near(index, query, count)
            found += _first(count, index.vectors.best_products(rows, query), index["id"][rows])
        return [id for _, id in sorted(found, reverse=True)[:count]]

    def _near(self, index: Index, query: np.ndarray, count: int) -> np.ndarray:
        """The rows of at least the `count` nearest, by a scan."""
        vectors, owners = index.vectors, index.vectors.owners
        if index.size * SCAN_ADVANTAGE < len(index.live):
            places = np.flatnonzero(index.live[owners])
            if not len(places):
                return places
            products, owners = vectors.scan(query, places), owners[places]
        else:
            if (products := self._scans.get(key := (id(vectors), query.tobytes()))) is None:  # type: ignore[assignment]
                products = self._scans[key] = vectors.scan(query, slice(len(owners)))
            if index.size < len(index.live):
                products = np.where(index.live[owners], products, -np.inf)
        # A long document can take many of the nearest places.
        wanted = 2 * count
        while len(rows := np.unique(owners[_highest(products, wanted)])) < count and wanted < len(owners):
            wanted *= 4
        return rows

    def counts(self, ids: Sequence[int], terms: Sequence[str]) -> np.ndarray:
        """A row for each document, and a column for each term."""
        counts, asked = np.zeros((len(ids), len(terms)), int), np.array(ids, int)
        for index in self._indexes if terms else ():
            holds, rows = index.rows_of(asked)
            counts[holds] = np.transpose([index.counts(rows, term) for term in terms])
        return counts

    def products(self, ids: Sequence[int], query: np.ndarray) -> dict[int, tuple[float, int]]:
        """For each that has vectors, the product with the nearest of them, and their number."""
        found: dict[int, tuple[float, int]] = {}
        asked = np.array(ids, int)
        for index in self._indexes:
            holds, rows = index.rows_of(asked)
            best, counts = index.vectors.best_products(rows, query).tolist(), index.vectors.spans(rows)[1].tolist()
            found |= {id: (a, n) for id, a, n in zip(asked[holds].tolist(), best, counts, strict=True) if n}
        return found


def _highest(values: np.ndarray, count: int, above: float = -np.inf) -> np.ndarray:
    """The places of the highest values, with all that tie for the last place."""
    # A sample's best are a floor for the best of all, and spare ordering the rest.
    sample = values[:: max(len(values) // (64 * count), 1)]
    floor = np.sort(sample)[-count] if len(sample) > count else above
    places = np.flatnonzero(values >= floor if floor > above else values > above)
    if len(places) > count:
        places = places[(kept := values[places]) >= np.sort(kept)[-count]]
    return places


def _first(count: int, *columns: np.ndarray) -> list[Any]:
    """The highest rows of these columns, as tuples."""
    best = np.lexsort(columns[::-1])[-count:]
    return list(zip(*(column[best].tolist() for column in columns), strict=True))
