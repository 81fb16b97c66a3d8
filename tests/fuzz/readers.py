"""A reader never crashes, reads a file the same way twice, and leaves out no text without a word."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from zoneinfo import ZoneInfo

from core.errors import Invalid
from tests.fuzz.campaign import Case, Finding, Target, check_wording
from tests.fuzz.mutations import damaged
from tests.fuzz.samples import MARK, SAMPLES
from transfer.importer.readers import READERS, read
from transfer.importer.records import Fault, Reader, Record, Remark, Skipped, Source

ZONES = [ZoneInfo(name) for name in ("UTC", "Europe/Vienna", "Pacific/Kiritimati", "America/Adak", "Pacific/Apia")]
_OUTLINE = re.compile(rf'"\w+":|[][{{}}]|{MARK.pattern}')
# A first line is a table's header, and a heading with nothing below it is no memory.
_HEADINGS = re.compile(r"\A[^{[].*|^ {0,3}#.*", re.MULTILINE)


@contextmanager
def target() -> Iterator[Target]:
    yield Target(_make, case_seconds=6)


def _make(random: Random) -> Case:
    name = random.choice(list(SAMPLES))
    data = damaged(SAMPLES[name], random)
    source = Source(name, len(data), lambda: io.BytesIO(data), random.choice(ZONES))
    # A user may name the wrong format.
    chosen = random.choice(READERS) if random.random() < 0.1 else None
    return Case(name, data, lambda: _check(source, data, chosen))


def _check(source: Source, data: bytes, chosen: Reader | None) -> None:
    if not (reader := chosen or next((each for each in READERS if each.recognises(source)), None)):
        return
    records = _read(reader, source)
    if repr(records) != repr(_read(reader, source)):
        raise Finding(f"{reader.NAME} reads one file in two ways")
    for fault in (each for each in records if isinstance(each, Fault)):
        check_wording(fault.why)
        if MARK.search(fault.why):
            raise Finding(f"{reader.NAME} quotes content in its report")
    if chosen or any(isinstance(each, Fault | Skipped | Remark) for each in records):
        return
    if _owed(source.name, data) - set(MARK.findall(repr(records))):
        raise Finding(f"{reader.NAME} silently loses text of {source.name}")


def _owed(name: str, data: bytes) -> set[str]:
    """The marks that still stand where content does. Text that was moved under another name may be passed over."""
    sound, text = (each.decode(errors="replace") for each in (SAMPLES[name], data))
    if name.endswith(".db"):
        # SQLite has no checksums, so bytes in the file need not be part of any row.
        return set()
    outline = _OUTLINE.findall(text)
    if ".json" in name and outline != _OUTLINE.findall(sound)[: len(outline)]:
        return set()
    return set(MARK.findall(_HEADINGS.sub("", text)))


def _read(reader: Reader, source: Source) -> list[Record]:
    try:
        return list(read(reader, source))
    except Invalid as problem:
        return [Fault(place=source.name, why=problem.message)]
