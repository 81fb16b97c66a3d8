"""Cognitive Brain's brain.db and facts.db. No column is sure to be there, or to be in range."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

from core.errors import Invalid
from core.text import fold
from facts.statements import Statement
from transfer.importer import records
from transfer.importer.readers import dates, runbook, sqlite_copy, values
from transfer.importer.readers.sqlite_copy import Database, Row
from transfer.importer.records import FactRecord, Fault, PastRun, Record, Skipped, Source

NAME = "cognitive-brain"

_COLUMNS = {
    "episodes": "date time title content emotion emotion_intensity importance rehearsal_count source",
    "facts": "entity key value category confidence permanent source_episode_id superseded_by updated_at",
    "procedures": "slug title description version tags steps success_count failure_count",
    "procedure_history": "procedure_id version event_type failed_step description fix_applied occurred_at",
    "working_memory": "slot_type content priority expires_at",
}
_AROUSAL = {"low": 0.25, "medium": 0.5, "high": 0.85}
_SLOT_KINDS = ("goal", "context", "task", "note")
_STEP_NAMES = ("text", "step", "action", "description", "instruction", "title", "name", "command")
# Counts are not range-checked either, and each run becomes a row.
_MOST_COUNTED_RUNS = 1_000


def recognises(source: Source) -> bool:
    with source.open() as stream:
        return stream.read(len(sqlite_copy.MAGIC)) == sqlite_copy.MAGIC


def read(source: Source) -> Iterator[Record]:
    with sqlite_copy.opened(source) as database:
        if not database.tables & _COLUMNS.keys():
            raise Invalid(
                "This database has none of the tables episodes, facts, procedures and working_memory. "
                "If a file ending in -wal lies beside it, send both in one ZIP."
            )
        brain = _DatabaseReader(database, source)
        parts = {"episodes": brain.episodes, "facts": brain.facts, "procedures": brain.procedures}
        for table, part in (parts | {"working_memory": brain.slots}).items():
            try:
                yield from part()
            except (sqlite3.Error, UnicodeError):
                yield Fault(place=table, why="The table is damaged or holds too large a value, so its rest is unread.")


class _DatabaseReader:
    def __init__(self, database: Database, source: Source) -> None:
        self.database, self.zone = database, source.zone
        self.episode_keys: dict[str, str] = {}

    def episodes(self) -> Iterator[Record]:
        keys = values.Keys(NAME)
        for whose, row in self._rows("episodes"):
            title = values.text(row.get("title"))
            if not (content := values.text(row.get("content")) or title):
                yield Fault(place=whose["place"], why="It has no content.")
                continue
            at = (
                dates.read_or_none(row.get("date"), self.zone, clock=row.get("time"))
                or dates.read_or_none(row.get("date"), self.zone)
                or self._stamp(row.get("created_at"))
            )
            if not at and row.get("date"):
                yield Fault(place=whose["place"], why=dates.LEFT_OUT)
            fields = {
                "content": content,
                "type": "experience",
                "title": title,
                "occurred_at": at,
                "emotion": values.text(row.get("emotion")),
                "arousal": _AROUSAL.get(values.text(row.get("emotion_intensity")).lower()),
                "importance": values.whole(row.get("importance"), 1, 10),
                "source": values.text(row.get("source")) or NAME,
            }
            # Every database has an episode 1, so the id is no key.
            key = keys.next(*(values.text(row.get(name)) for name in ("agent", "date", "time")), content)
            self.episode_keys[values.text(row.get("id")) or key] = key
            uses = values.whole(row.get("rehearsal_count")) or 0
            yield records.MemoryRecord(key=key, fields=values.given(fields), recall_count=uses, **whose)

    def facts(self) -> Iterator[Record]:
        timelines: dict[tuple[str, ...], list[tuple[bool, FactRecord]]] = defaultdict(list)
        for whose, row in self._rows("facts"):
            entity, key, value = (values.text(row.get(name)) for name in ("entity", "key", "value"))
            if not (entity and key and value):
                yield Fault(place=whose["place"], why="A fact needs an entity, a key and a value.")
                continue
            statement = Statement(
                entity,
                key,
                value,
                category=values.text(row.get("category")),
                confidence=values.clamped(row.get("confidence"), 0, 1),
                permanent=values.text(row.get("permanent")).lower() in ("1", "true") or None,
                valid_from=self._stamp(row.get("created_at")) or self._stamp(row.get("updated_at")),
            )
            source_key = self.episode_keys.get(values.text(row.get("source_episode_id")), "")
            record = FactRecord(statement=statement, source_key=source_key, **whose)
            timelines[record.owner, fold(entity), fold(key)].append((not row.get("superseded_by"), record))
        for timeline in timelines.values():
            yield from _in_turn(timeline)

    def procedures(self) -> Iterator[Record]:
        history: dict[str, list[PastRun]] = defaultdict(list)
        for _, row in self._rows("procedure_history"):
            if (outcome := values.text(row.get("event_type")).lower()) in ("success", "failure"):
                history[values.text(row.get("procedure_id"))].append(self._run(outcome, row))
        for whose, row in self._rows("procedures"):
            slug, title = values.text(row.get("slug")), values.text(row.get("title"))
            steps = list(filter(None, map(_step, values.listed(values.text(row.get("steps"))))))
            if not steps or not (slug or title):
                yield Fault(place=whose["place"], why="A procedure needs a slug or a title, and a JSON list of steps.")
                continue
            runs = history[values.text(row.get("id"))]
            created_at = self._stamp(row.get("created_at"))
            yield records.ProcedureRecord(
                slug=slug if re.fullmatch(r"[a-z0-9][a-z0-9_-]*", slug) else runbook.slug_of(slug or title),
                title=title or slug,
                steps=steps,
                description=values.text(row.get("description")),
                tags=values.names(values.text(row.get("tags"))),
                version=values.whole(row.get("version"), 1, 100_000) or 1,
                created_at=created_at,
                runs=[*_only_counted(row, runs, created_at), *runs],
                **whose,
            )

    def slots(self) -> Iterator[Record]:
        for whose, row in self._rows("working_memory"):
            kind, content = values.text(row.get("slot_type")).lower(), values.text(row.get("content"))
            if not content:
                yield Skipped(place=whose["place"])
                continue
            yield records.SlotRecord(
                kind=kind if kind in _SLOT_KINDS else "note",
                content=content,
                priority=values.whole(row.get("priority"), -1, 2),
                expires_at=self._stamp(row.get("expires_at")),
                **whose,
            )

    def _rows(self, table: str) -> Iterator[tuple[dict[str, Any], Row]]:
        """Each row, after the arguments that say where it is and whose."""
        rows = self.database.rows(table, "id", "agent", "created_at", *_COLUMNS[table].split())
        for number, row in enumerate(rows, 1):
            agent = values.text(row.get("agent"))
            is_shared = agent.lower() == "shared"
            place = f"{table} row {row['id'] if isinstance(row.get('id'), int) else number}"
            yield {"place": place, "owner": "" if is_shared else agent, "is_shared": is_shared}, row

    def _stamp(self, value: Any) -> datetime | None:
        """SQLite's own stamps are UTC, and Python's, which have a T, are local."""
        is_utc = re.match(r"\d{4}-\d\d-\d\d \d", values.text(value))
        return dates.read_or_none(value, UTC if is_utc else self.zone)

    def _run(self, outcome: str, row: Row) -> PastRun:
        run = PastRun(outcome, self._stamp(row.get("occurred_at")), values.whole(row.get("version")) or None)
        if outcome == "success":
            return run
        error, fix = values.text(row.get("description")), values.text(row.get("fix_applied"))
        return replace(run, step=values.whole(row.get("failed_step")) or None, error=error, fix=fix)


def _in_turn(timeline: list[tuple[bool, FactRecord]]) -> Iterator[FactRecord]:
    """One key's values, oldest first. A superseded one starts before the current one, whatever its stamp says."""
    never = datetime.min.replace(tzinfo=UTC)
    facts = [fact for _, fact in sorted(timeline, key=lambda each: (each[0], each[1].statement.valid_from or never))]
    for later, earlier in pairwise(reversed(range(len(facts)))):
        start, end = facts[earlier].statement.valid_from, facts[later].statement.valid_from
        if end and (start is None or start >= end):
            moved = replace(facts[earlier].statement, valid_from=end - timedelta(seconds=1))
            facts[earlier] = replace(facts[earlier], statement=moved)
    yield from facts


def _step(step: Any) -> str:
    if isinstance(step, dict):
        texts = [step[name].strip() for name in _STEP_NAMES if isinstance(step.get(name), str)]
        return values.text(": ".join(dict.fromkeys(filter(None, texts))) or step)
    return values.text(step)


def _only_counted(row: Row, known: list[PastRun], created_at: datetime | None) -> Iterator[PastRun]:
    """Runs that the counters know of and the history does not. They are dated first, so that they sway no streak."""
    at = min(filter(None, [created_at, *(run.at for run in known)]), default=None)
    for outcome in ("failure", "success"):
        count = values.whole(row.get(f"{outcome}_count"), 0, _MOST_COUNTED_RUNS) or 0
        yield from [PastRun(outcome, at)] * (count - sum(run.outcome == outcome for run in known))
