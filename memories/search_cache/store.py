"""Keeping indexes within a budget, and up to date: every use first asks Postgres's change log what is new.

Transactions commit out of order, so an index remembers a horizon, below which every transaction had ended when it last
looked, and the entries from there on that it has applied. Comparing those also undoes what was rolled back.
"""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np
from django.conf import settings
from django.db import connection

from core.database import execute, look_up
from memories.search_cache.index import Index, IndexSet
from memories.search_cache.sources import Place, Source
from memories.vectors import Encoder

logger = logging.getLogger(__name__)

# An index that nobody has used for this long is dropped. The change log is kept for longer.
IDLE = timedelta(minutes=30)
LOG_KEPT = 4 * IDLE
# Up to the first, each scope has its own index. From the second, they share the team's. Between, Postgres searches.
MOST_SCOPES, MANY_SCOPES = 16, 100
# What a request waits for, at about 25 ms a thousand. More is read in the background, while Postgres does the search.
INLINE_ROWS = 4_000
INLINE_CHANGES = 1_000
MOST_REPEATED = 5_000
BATCH_VECTORS = 5_000
# About what a short memory's columns and postings take.
ROW_BYTES = 140
# Of a place, however little it holds.
PLACE_BYTES = 4_000

_NO_HORIZON = 2**62
_LOG = """
    SELECT now, horizon, epoch, c.id, c.xid, c.scope, c.keys FROM (
        SELECT statement_timestamp() AS now, pg_snapshot_xmin(pg_current_snapshot())::text::bigint AS horizon,
            -- A restored or promoted database may lack changes that an index has seen.
            CASE WHEN NOT pg_is_in_recovery() THEN pg_postmaster_start_time() END AS epoch
    ) clock LEFT JOIN LATERAL (
        SELECT * FROM memories_change WHERE team = %(team)s AND kind = %(kind)s
            AND xid >= least(%(since)s::bigint, horizon) AND (%(all)s OR scope = ANY(%(scopes)s::int[]))
        LIMIT %(most)s
    ) c ON true
"""

# By an entry's id and transaction, the keys that it names.
Changes = dict[tuple[int, int], list[int]]


@dataclass(frozen=True)
class _Log:
    now: datetime
    horizon: int
    epoch: datetime | None
    entries: list[tuple[int, int, int, list[int]]]
    is_whole: bool

    @classmethod
    def after(cls, places: Sequence[Place], versions: Sequence["_Version | None"], most_new: int) -> "_Log":
        known = list(filter(None, versions))
        since = min((each.horizon for each in known), default=_NO_HORIZON)
        # While any transaction stays open, the horizon stands still, and what has been applied comes again.
        most = most_new + min(sum(len(each.applied) for each in known), MOST_REPEATED)
        scopes = [place.scope_id for place in places if place.scope_id is not None]
        params = {"team": places[0].team_id, "kind": places[0].source.kind, "all": not scopes, "scopes": scopes}
        rows = look_up(_LOG, params | {"since": since, "most": most})
        now, horizon, epoch = rows[0][:3]
        return cls(now, horizon, epoch, [row[3:] for row in rows if row[3] is not None], len(rows) < most)

    def changes(self, place: Place, since: int) -> Changes:
        since = min(since, self.horizon)
        return {
            (id, xid): keys for id, xid, scope, keys in self.entries if xid >= since and place.scope_id in (None, scope)
        }


@dataclass(frozen=True)
class _Version:
    # None where it would not fit.
    index: Index | None
    checked_at: datetime
    epoch: datetime | None
    horizon: int = _NO_HORIZON
    applied: Changes = field(default_factory=dict)

    def can_follow(self, log: _Log) -> bool:
        return abs(log.now - self.checked_at) < IDLE and (log.epoch is None or self.epoch in (None, log.epoch))

    def stale_keys(self, place: Place, log: _Log) -> set[int]:
        changes = log.changes(place, self.horizon)
        known = self.applied | changes
        return {key for entry in changes.keys() ^ self.applied.keys() for key in known[entry]}

    def as_of(self, place: Place, log: _Log) -> "_Version":
        return _Version(self.index, log.now, log.epoch or self.epoch, log.horizon, log.changes(place, log.horizon))


class _Entry:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.version: _Version | None = None
        self._updating = threading.Lock()
        self.is_queued = False

    def current(self, seen: _Version | None, log: _Log) -> Index | None:
        """`log` goes on from the version that was `seen`. None while it is being read, or if it does not fit."""
        if seen and seen.can_follow(log):
            if seen.index is None:
                return None
            if log.is_whole and not seen.stale_keys(self.place, log):
                if self._updating.acquire(blocking=False):
                    self.version = seen.as_of(self.place, log) if self.version is seen else self.version
                    self._updating.release()
                return seen.index
        with self._updating:
            if self.is_queued:
                return None
            before = self.nbytes if self.version else 0
            if version := _updated(self.place, self.version, INLINE_ROWS, INLINE_CHANGES):
                self.version = version
            else:
                self.is_queued = True
                _background.submit(self._update_at_length)
        _make_room(self.nbytes - before)
        return version.index if version else None

    def _update_at_length(self) -> None:
        most = _budget() // (self.place.dimensions + ROW_BYTES)
        try:
            version = _updated(self.place, self.version, most, most)
            if version is None:
                log = _Log.after([self.place], [], 1)
                version = _Version(None, log.now, log.epoch)
            self.version = version
            _make_room(self.nbytes)
        except Exception:
            logger.warning("An index could not be read into the search cache.", exc_info=True)
        finally:
            self.is_queued = False
            connection.close()

    @property
    def nbytes(self) -> int:
        return PLACE_BYTES + (version.index.nbytes if (version := self.version) and version.index else 0)


def _updated(place: Place, version: _Version | None, most_rows: int, most_changes: int) -> _Version | None:
    """None if that takes more than allowed. The log is read first, so that a change meanwhile is applied again."""
    log = _Log.after([place], [version], most_changes)
    if not log.is_whole:
        return None
    index = version.index if version and version.can_follow(log) else None
    keys = sorted(version.stale_keys(place, log)) if version and index else []
    # Once most of its rows are dead, reading it afresh is quicker and frees them.
    if index and index.size - len(keys) >= (len(index.live) - INLINE_CHANGES) / 2:
        if len(keys) > most_changes:
            return None
        vectors = len(keys) * len(index.vectors.owners) // max(len(index.live), 1)
        index = index.without(keys)
    else:
        if (vectors := place.count_vectors(most_rows)) == most_rows or len(keys := place.keys(most_rows)) == most_rows:
            return None
        index = Index.empty(place.dimensions, vectors + vectors // 8)
    step = max(BATCH_VECTORS * len(keys) // max(vectors, len(keys), 1), 1)
    for start in range(0, len(keys), step):
        index = index.extended(place.read(keys[start : start + step], len(index.live)))
    if index.nbytes > _budget():
        return _Version(None, log.now, log.epoch)
    return _Version(index, log.now, log.epoch).as_of(place, log)


# The least recently used first.
_entries: dict[Place, _Entry] = {}
_entries_lock = threading.Lock()
_unweighed_bytes = 0
_background = ThreadPoolExecutor(1, "search-cache")


def open_indexes(source: Source, team_id: int, scope_ids: Sequence[int], encoder: Encoder) -> IndexSet | None:
    """The documents of these scopes, with all that was committed until now. None where Postgres is to search."""
    if not _budget() or not scope_ids or MOST_SCOPES < len(scope_ids) < MANY_SCOPES:
        return None
    whole_team = len(scope_ids) >= MANY_SCOPES
    first = Place(source, team_id, None, encoder.model.pk, encoder.embedder.dimensions)
    places = [first] if whole_team else [replace(first, scope_id=each) for each in scope_ids]
    with _entries_lock:
        entries = [_entries.pop(place) if place in _entries else _Entry(place) for place in places]
        _entries.update(zip(places, entries, strict=True))
    seen = [entry.version for entry in entries]
    log = _Log.after(places, seen, INLINE_CHANGES)
    indexes = [entry.current(version, log) for entry, version in zip(entries, seen, strict=True)]
    _drop_idle(log.now)
    if any(index is None for index in indexes):
        return None
    found = IndexSet(filter(None, indexes))
    return found.only(lambda index: np.isin(index["scope"], scope_ids)) if whole_team else found


def _budget() -> int:
    return settings.SEARCH_CACHE_MB * 1_000_000


def _drop_idle(now: datetime) -> None:
    with _entries_lock:
        while (oldest := next(iter(_entries.values()), None)) and not oldest.is_queued:
            if oldest.version and now - oldest.version.checked_at < IDLE:
                return
            del _entries[oldest.place]


def _make_room(added_bytes: int) -> None:
    global _unweighed_bytes
    with _entries_lock:
        # Weighing thousands of indexes after each write would cost more than the write.
        _unweighed_bytes += max(added_bytes, 0)
        if _unweighed_bytes < _budget() / 100:
            return
        _unweighed_bytes = 0
        excess = sum(entry.nbytes for entry in _entries.values()) - _budget()
        while excess > 0 and len(_entries) > 1:
            excess -= _entries.pop(next(iter(_entries))).nbytes


def trim_log() -> None:
    """By the database's clock, as the indexes go."""
    execute("DELETE FROM memories_change WHERE at < statement_timestamp() - %s", [LOG_KEPT])
