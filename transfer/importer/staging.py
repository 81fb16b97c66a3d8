"""Staging: reading the files of an upload, into batches of records that wait in Postgres."""

import json
import logging
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from datetime import date
from itertools import islice
from typing import Any

from django.db import Error as DatabaseFailure

from accounts import jobs, storage
from accounts.scope_names import SHARED
from core.errors import Invalid, Problem
from core.text import counted
from memories.models import Memory
from transfer import restore
from transfer.importer import file_names, readers
from transfer.importer.archives import Member, contents_of
from transfer.importer.destination import ScopeResolver
from transfer.importer.readers import decoding
from transfer.importer.records import (
    Fault,
    MemoryRecord,
    Owned,
    ProcedureRecord,
    Reader,
    Record,
    Remark,
    Skipped,
    SlotRecord,
    Source,
)
from transfer.importer.run import Run, Staged, sign
from transfer.importer.uploads import StoredFile
from transfer.models import StagedBatch

logger = logging.getLogger(__name__)

OWN_FORMAT = "brainkeep"
# A batch is one transaction, for which its scopes' other writers wait. Slower records count as several: see `_weight`.
BATCH_RECORDS = 100
# Some seconds of the embedding model's time.
BATCH_CHARS = 200_000
# A reader can only resume by starting again, so a file has one long slice unless another team waits. It must end
# within the worker's time-out of 300 s.
FILE_SECONDS = 240
# The most that reading shows as progress, which from there on is the share of the records that are written.
READING_SHARE = 0.02

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


def format_names() -> list[str]:
    return [OWN_FORMAT, *(reader.NAME for reader in readers.READERS)]


def records_of(batch: StagedBatch) -> list[Staged]:
    return json.loads(zlib.decompress(batch.data))


def holds_an_export(upload: Source) -> bool:
    """Whether it is Brainkeep's own export, or a ZIP with one. What cannot be opened is left for the job to report."""
    with suppress(Problem, *_DAMAGE):
        members = (member for member in contents_of(upload).members if not member.refusal)
        return any(restore.recognises(member.source) for member in members)
    return False


def read_files(run: Run, deadline: float) -> bool:
    """Whether all are read."""
    upload, plan, stored = run.upload, run.plan, StoredFile(run.upload)
    options = {name: run.options[name] for name in ("date_order",) if name in run.options}
    contents = contents_of(Source(upload.name, upload.size, stored.open, run.actor.team.zone, options=options))
    members = contents.members
    # Batches of a file whose reading was cut short.
    StagedBatch.objects.filter(upload=upload, position__gte=plan["batches"]).delete()
    if not members:
        run.report.problem(upload.name, "The ZIP holds no file to import.")
    run.report.result["files_passed_over"] = contents.passed_over
    if contents.is_zip:
        file_names.note_members(run.report.result, [member.source.name for member in members])
    if contents.passed_over:
        run.report.note(f"Passed over {counted(contents.passed_over, 'file')}: attachments, media or side files.")
    while plan["file"] < len(members):
        share = (lambda: plan["file"] / len(members)) if len(members) > 1 else (lambda: stored.last_read / upload.size)
        member = members[plan["file"]]
        part = member.source.size / max(sum(each.source.size for each in members), 1)
        is_read = _File(run, member, share, part, is_in_zip=contents.is_zip).read(deadline)
        with run.step():
            plan["file"] += is_read
        if time.monotonic() > deadline:
            break
    return plan["file"] == len(members)


class _File:
    def __init__(self, run: Run, member: Member, share: Callable[[], float], part: float, *, is_in_zip: bool) -> None:
        """`share` says how much of the upload has been read, and `part` how much of it this file is."""
        self.part = part
        self.run, self.member, self.source, self.share, self.is_in_zip = run, member, member.source, share, is_in_zip
        self.prefix = f"{self.source.name}: " if is_in_zip else ""

    def read(self, deadline: float) -> bool:
        """Whether it is finished with. A file that breaks off is a problem, and keeps what came before."""
        try:
            if self.member.refusal:
                raise Invalid(self.member.refusal)
            if not self.source.size:
                raise Invalid("The file is empty.")
            if "restoring" in self.run.plan or self._is(OWN_FORMAT, restore.recognises):
                return self._restore(deadline)
            if not self._stage(self._reader(), deadline):
                return False
        except Invalid as problem:
            self.run.report.problem(self.source.name, problem.message)
        except _DAMAGE:
            self.run.report.problem(self.source.name, "It is damaged in the ZIP. Download or pack it again.")
        self.run.plan.pop("records_read", None)
        if state := self.run.plan.pop("restoring", None):
            self.run.report.add_restored(state, self.prefix)
        return True

    def _is(self, name: str, recognises: Callable[[Source], bool]) -> bool:
        chosen = self.run.options.get("format")
        if chosen and chosen != name:
            return False
        with self._reading():
            return bool(chosen and not self.is_in_zip) or recognises(self.source)

    def _reader(self) -> Reader:
        for reader in readers.READERS:
            if self._is(reader.NAME, reader.recognises):
                return reader
        if chosen := self.run.options.get("format"):
            raise Invalid(f"It is not in the format {chosen}.")
        formats = f"The formats are: {', '.join(format_names())}."
        try:
            with self._reading():
                faults = (each for each in decoding.damage(self.source) if isinstance(each, Fault))
                cause = next((f"At {fault.place}: {fault.why}" for fault in faults), "")
        except Invalid as problem:
            cause = problem.message
        if cause:
            raise Invalid(f"Its format is not recognised. {cause} {formats}")
        if decoding.head(self.source).lstrip().startswith(("```", "//", "/*", "#")):
            raise Invalid("Its format is not recognised. Remove the code fence or comment with which it starts.")
        raise Invalid(f"Its format is not recognised. {formats}")

    def _restore(self, deadline: float) -> bool:
        run = self.run
        state = run.plan.setdefault("restoring", {})
        scope = None if run.options.get("original_scopes") else run.options.get("scope")
        asked = {name: run.options.get(name, False) for name in ("move", "grants", "retention")}
        options = restore.Options(scope, run.dry_run, began_at=run.upload.created_at, **asked)
        before = run.plan.get("restored_share", 0)

        def show_progress() -> None:
            run.show_progress(before + self.part * state["progress"])

        @contextmanager
        def step() -> Iterator[None]:
            imported = state["imported"]
            with run.step():
                yield
                if not run.dry_run and state["imported"] > imported:
                    storage.enforce_cap(run.actor.team)
                show_progress()

        if not restore.restore_slice(run.actor, self.source, state, options=options, deadline=deadline, step=step):
            show_progress()
            return False
        run.plan["restored_share"] = before + self.part
        run.report.count("formats", OWN_FORMAT)
        run.report.add_restored(run.plan.pop("restoring"), self.prefix)
        return True

    def _stage(self, reader: Reader, deadline: float) -> bool:
        """Whether it has reached the file's end."""
        report, began = self.run.report, time.monotonic()
        give_up_at, records = began + FILE_SECONDS, enumerate(self._records(reader), 1)
        if read_before := self.run.plan.get("records_read", 0):
            next(islice(records, read_before - 1, None), None)
            # It goes on for as long as it took to get here, or a large file would be read over and over.
            deadline += 2 * (time.monotonic() - began)
        else:
            report.count("formats", reader.NAME)
        batch: list[tuple[Owned, str]] = []
        chars, weight, is_empty = 0, 0, not read_before
        try:
            for number, record in records:
                is_empty = False
                place = record.place if record.place.startswith(self.source.name) else self.prefix + record.place
                if time.monotonic() > give_up_at:
                    raise Invalid(f"It is too long to read in one go. Import the part from {record.place} on its own.")
                if isinstance(record, Skipped):
                    report.skipped()
                elif isinstance(record, Remark):
                    report.note(record.text, self.source.name if record.names_file else "")
                elif isinstance(record, Fault):
                    report.problem(place, record.why)
                elif isinstance(record, Owned) and (line := self._line(record, place)):
                    batch.append((record, line))
                    chars, weight = chars + len(line), weight + _weight(record)
                if weight >= BATCH_RECORDS or chars >= BATCH_CHARS:
                    self._save(batch)
                    batch, chars, weight = [], 0, 0
                    if time.monotonic() > deadline and jobs.keeps_others_waiting(self.run.job):
                        self.run.plan["records_read"] = number
                        return False
        except (Invalid, *_DAMAGE):
            self._save(batch)
            raise
        self._save(batch)
        if is_empty:
            report.note(f"A file that was read as {reader.NAME} holds no records.")
        return True

    def _records(self, reader: Reader) -> Iterator[Record]:
        with self._reading():
            yield from readers.read(reader, self.source)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (Problem, DatabaseFailure, *_DAMAGE):
            raise
        except Exception:  # Trying again would fail alike, and the other files must still get their turn.
            logger.exception("A reader failed in job %s", self.run.job.pk)
            raise Invalid("It could not be read to its end. The server's log has the details.") from None

    def _line(self, record: Owned, place: str) -> str:
        try:
            return json.dumps({**vars(record), "place": place, "record": type(record).__name__}, default=_plain)
        except (ValueError, TypeError, RecursionError):
            self.run.report.problem(place, "Not imported: it is nested too deeply, or holds what JSON cannot.")
            return ""

    def _not_here(self, batch: list[tuple[Owned, str]]) -> Iterator[tuple[Owned, str]]:
        """Without the exported memories that the caller can still see, in any state: what was forgotten stays so."""
        ids = [record.exported_id if isinstance(record, MemoryRecord) else "" for record, _ in batch]
        found = Memory.objects.visible_to(self.run.actor).filter(uid__in=list(filter(None, ids)))
        here = set(map(str, found.values_list("uid", flat=True)))
        for exported_id, staged in zip(ids, batch, strict=True):
            if exported_id in here:
                self.run.report.already_there()
            else:
                yield staged

    def _count_owners(self, batch: list[tuple[Owned, str]]) -> None:
        """It only matters whether there are none, one or several."""
        places, owners = ScopeResolver(self.run), self.run.plan["owners"]
        for record, _ in batch:
            if isinstance(record, MemoryRecord) and places.goes_back(record.exported_scope):
                if record.exported_scope != SHARED:
                    self.run.plan["has_own"] = True
            elif record.owner and not record.is_shared and len(owners) < 2 and sign(record.owner) not in owners:
                owners.append(sign(record.owner))

    def _save(self, batch: list[tuple[Owned, str]]) -> None:
        if not (batch := list(self._not_here(batch))):
            return
        self._count_owners(batch)
        run = self.run
        StagedBatch.objects.create(
            team_id=run.upload.team_id,
            upload=run.upload,
            position=run.plan["batches"],
            data=zlib.compress(f"[{','.join(line for _, line in batch)}]".encode(), 1),
            has_memories=any(isinstance(record, MemoryRecord) for record, _ in batch),
            has_rest=any(not isinstance(record, MemoryRecord) or record.cites for record, _ in batch),
        )
        run.plan["batches"] += 1
        citing = sum(isinstance(record, MemoryRecord) and bool(record.cites) for record, _ in batch)
        run.plan["staged"] = run.plan.get("staged", 0) + len(batch) + citing
        run.show_progress(READING_SHARE * self.share())
        run.job.save(update_fields=["progress", "updated_at"])


def _weight(record: Owned) -> int:
    """Roughly how many facts take as long to write."""
    if isinstance(record, MemoryRecord):
        return 5 if record.cites else 2
    if isinstance(record, ProcedureRecord):
        return 20 + len(record.runs)
    return 10 if isinstance(record, SlotRecord) else 1


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if is_dataclass(value):
        return vars(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
