"""Batch processing: restoring a batch of lines at a time, so that a job can stop anywhere and go on."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import IO, Any

from django.db import DataError, IntegrityError, transaction

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Scope
from core.errors import Invalid, Problem
from transfer.exporter import format as spec
from transfer.exporter.columns import Kind
from transfer.exporter.selection import Fields
from transfer.importer.records import Source
from transfer.restore import episodes, lines, misplaced, reindex, settings
from transfer.restore.destination import SET_ASIDE, Destination, Options
from transfer.restore.dispatch import WRITERS, is_present

# Each line has a savepoint, and Postgres slows down beyond 64 of them in a transaction.
BATCH_LINES = 50
# Its scopes' other writers wait for a batch, and a line that is no memory takes as long as this many that are.
SLOW_LINE = 3
BATCH_CHARS = 2_000_000
MOST_PROBLEMS = 100
MOST_DESTINATIONS = 1_000
# Of the progress. Making the vectors takes the rest.
READING_SHARE = 0.6

State = dict[str, Any]


@dataclass(frozen=True)
class Line:
    number: int
    kind: Kind
    fields: Fields


def restore_slice(
    actor: Actor,
    source: Source,
    state: State,
    *,
    options: Options,
    deadline: float,
    step: Callable[[], AbstractContextManager[Any]] = nullcontext,
) -> bool:
    """Whether it is finished. `state` starts empty, and holds only ids, names of scopes and counts.

    Each batch is written inside a `step`, which may save the state in the same transaction.
    """
    actor.require_writer()
    if options.scope:
        actor.scope_to_write(options.scope)
    fresh: State = {"imported": 0, "skipped": 0, "kinds": {}, "problems": [], "problem_count": 0, "progress": 0.0}
    fresh |= {"line": 1, "found": {}, "scopes": [], "ended": False, "read": False, "destinations": {}}
    fresh |= {"moved": 0, "elsewhere": 0, "vacated": [], "settings": [], "withheld": {}, "periods": {}, "made": []}
    for name, value in fresh.items():
        state.setdefault(name, value)
    with lines.open_text(source) as stream:
        header = lines.read_header(stream)
        if "has_importers" not in state:
            own, start = actor.principal.handle, stream.tell()
            state["has_importers"] = header.exported_by != own and lines.has_scope_of(stream, own)
            state.setdefault("offset", str(start))
        stream.seek(int(state["offset"]))
        while not state["read"]:
            batch = _read(stream, state)
            with step():
                to = Destination(actor, header, options, has_importers=state["has_importers"])
                _restore(to, batch, state)
                if state["read"]:
                    settings.apply_periods(to, state)
                # As text, since a text stream's position can be a number too large for some readers of JSON.
                state["offset"] = str(stream.tell())
                state["progress"] = READING_SHARE * min(1, int(state["offset"]) % 2**64 / max(source.size, 1))
            if time.monotonic() > deadline:
                return False
    while not options.dry_run and state["scopes"] and reindex.step(actor, state):
        if time.monotonic() > deadline:
            state["progress"] = READING_SHARE + (1 - READING_SHARE) * reindex.share_done(state)
            return False
    state["progress"] = 1.0
    return True


def _read(stream: IO[str], state: State) -> list[Line]:
    batch: list[Line] = []
    chars, first = 0, state["line"]
    while state["line"] - first + (SLOW_LINE - 1) * sum(line.kind is not spec.MEMORY for line in batch) < BATCH_LINES:
        if not (text := lines.next_line(stream)):
            state["read"] = True
            if not state["ended"]:
                why = (
                    "The file is cut off: its last line, with the counts, is missing. Import a whole one for the rest."
                )
                _report(state, state["line"], why, always=True)
            break
        state["line"] += 1
        if not text.isspace():
            with _reported(state, state["line"]):
                batch += _take(lines.parse(text), state)
        if (chars := chars + len(text)) > BATCH_CHARS:
            break
    return batch


def _take(found: Fields, state: State) -> list[Line]:
    if state["ended"]:
        raise Invalid("The line comes after the export's end. Import each export as a file of its own.")
    if found.get("record") == spec.END:
        state["ended"] = True
        counts = found["counts"] if isinstance(found.get("counts"), dict) else {}
        if wrong := [kind.name for kind in spec.KINDS if counts.get(kind.name, 0) != state["found"].get(kind.name, 0)]:
            why = f"The file does not hold as many lines as it counts of: {', '.join(wrong)}."
            _report(state, state["line"], why, always=True)
        return []
    kind = lines.kind_of(found)
    _count(state["found"], kind.name)
    return [Line(state["line"], kind, lines.check(kind, found))]


def _restore(to: Destination, batch: list[Line], state: State) -> None:
    new, strays, scopes = [], [], []
    for line in batch:
        with _reported(state, line.number):
            if line.kind in spec.SETTINGS:
                with transaction.atomic():
                    settings.restore(to, line.kind, line.fields, state)
            elif not is_present(to, line.kind, line.fields):
                scopes += [to.scope(line.fields["scope"])] if "scope" in line.fields else []
                if line.kind is spec.SLOT:
                    to.owner(line.fields["owner"])
                new.append(line)
            elif holder := _present(to, line, state):
                scopes += [holder, to.scope(line.fields["scope"])]
                strays.append(line)
    if to.options.dry_run:
        for line in strays:
            _tally_moved(to, state, line, misplaced.weight(line.kind))
        for line in new:
            _tally(to, state, line, is_new=True)
    elif new or strays:
        with transaction.atomic():
            open_scopes({scope.pk or id(scope): scope for scope in scopes}.values())
            if moved := sum(_move(to, line, state) for line in strays):
                audit.record(to.actor, "import.move", count=moved)
            if added := _write_together(to, new, state) or sum(_write(to, line, state) for line in new):
                audit.record(to.actor, "import.restore", count=added)
        _note_scopes(state, [scope.pk for scope in scopes])


def _present(to: Destination, line: Line, state: State) -> Scope | None:
    """Count a record that the team has. Returns its scope if it is to be moved out of that."""
    state["skipped"] += 1
    if "scope" not in line.fields or not (row := misplaced.row_of(to, line.kind, line.fields)):
        return None
    # An earlier try may have stopped before it had finished with this scope.
    _note_scopes(state, [row.scope_id])
    with suppress(Problem):
        _destination(to, state, line)
        if not misplaced.is_movable(to, line.kind, line.fields, row):
            return None
        if to.options.move or misplaced.by_a_restore(to, line.fields, row):
            return row.scope
        state["elsewhere"] += misplaced.weight(line.kind)
    return None


def _move(to: Destination, line: Line, state: State) -> int:
    with _reported(state, line.number):
        to.remarks.clear()
        # Found again under the lock. It may have gone along with an earlier line's record.
        row = misplaced.row_of(to, line.kind, line.fields)
        if row is None or not misplaced.is_movable(to, line.kind, line.fields, row):
            return 0
        left = row.scope_id
        with transaction.atomic():
            count = misplaced.move(to, line.kind, line.fields, row)
        state["vacated"] += [] if left in state["vacated"] else [left]
        _tally_moved(to, state, line, count)
        for remark in to.remarks:
            _report(state, line.number, remark)
        return count
    return 0


def _write_together(to: Destination, batch: list[Line], state: State) -> int:
    """The quick way, for a batch of memories alone. With any trouble it writes none, so that the line can be named."""
    if not batch or any(line.kind is not spec.MEMORY for line in batch):
        return 0
    try:
        with transaction.atomic():
            episodes.memories(to, [line.fields for line in batch])
    except (Problem, IntegrityError, DataError):
        return 0
    for line in batch:
        _tally(to, state, line, is_new=True)
    return len(batch)


def _write(to: Destination, line: Line, state: State) -> bool:
    with _reported(state, line.number):
        to.remarks.clear()
        with transaction.atomic():
            # Asked again under the lock, for a line that comes twice or an import that runs beside this one.
            is_new = not is_present(to, line.kind, line.fields) and WRITERS[line.kind](to, line.fields)
        _tally(to, state, line, is_new=is_new)
        for remark in to.remarks:
            _report(state, line.number, remark)
        return is_new
    return False


def _note_scopes(state: State, scope_ids: list[int]) -> None:
    state["scopes"] += [pk for pk in set(scope_ids) if pk not in state["scopes"]]


@contextmanager
def _reported(state: State, number: int) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        _report(state, number, problem.message)
    except (IntegrityError, DataError):
        _report(state, number, "It contradicts another record, or holds a value that cannot be stored.")


def _report(state: State, number: int, why: str, *, always: bool = False) -> None:
    state["problem_count"] += 1
    problem = {"place": f"line {number}", "why": why}
    if always:
        state["problems"] = [problem, *state["problems"]][:MOST_PROBLEMS]
    elif len(state["problems"]) < MOST_PROBLEMS:
        state["problems"].append(problem)


def _tally(to: Destination, state: State, line: Line, *, is_new: bool) -> None:
    state["imported" if is_new else "skipped"] += 1
    if is_new:
        _count(state["kinds"], line.kind.plural)
        _arrive(to, state, line, "imported", 1)


def _tally_moved(to: Destination, state: State, line: Line, count: int) -> None:
    state["moved"] += count
    _arrive(to, state, line, "moved", count)


def _arrive(to: Destination, state: State, line: Line, how: str, count: int) -> None:
    if "scope" in line.fields:
        _destination(to, state, line)[how] += count
    if line.kind is spec.MEMORY:
        settings.note_memory(to, line.fields, state)


def _destination(to: Destination, state: State, line: Line) -> dict[str, Any]:
    """The report's row for the line's scope."""
    name, listed = line.fields["scope"], state["destinations"]
    row = {"to": to.scope(name).name, "imported": 0, "moved": 0}
    if not to.named and row["to"] != name and f"/{SET_ASIDE}/" in to.scope(name).name:
        state["sets_aside"] = True
    return listed.setdefault(name, row) if len(listed) < MOST_DESTINATIONS else listed.get(name, row)


def _count(counts: dict[str, int], name: str) -> None:
    counts[name] = counts.get(name, 0) + 1
