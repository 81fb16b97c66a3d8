"""Daily logs and MEMORY.md. A section is a memory, and so is each bullet or paragraph that stands under no heading."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time

from core import limits
from core.text import shorten
from transfer.importer.readers import dates, decoding, log_times, markdown_lines, values
from transfer.importer.readers.markdown_lines import BULLET, RULE, Line
from transfer.importer.records import Fault, MemoryRecord, Record, Remark, Source

NAME = "markdown"

_MARKS = re.compile(r"^(#{1,6} |[-*] )\S", re.MULTILINE)
_OTHER_DOCUMENTS = (".html", ".htm", ".py", ".sh", ".js", ".yaml", ".yml", ".toml", ".ini", ".sql")
_OWN_EXPORT = re.compile(r"\s*# Brainkeep export\s+Of ")
_NUMBERED = re.compile(r"^ {0,3}1[.)][ \t].*\n(?:.*\n){0,20}? {0,3}[12][.)][ \t]", re.MULTILINE)
_ONLY_FOR_READING = (
    "A Markdown export is for reading: its text becomes new memories, even where the originals are still there. "
    "Only the JSON Lines export restores."
)
_PERHAPS_A_RUNBOOK = 'A numbered list was read as memories. If it is a procedure, import it in the format "runbook".'
_BARE_HEADING = "A heading of a word or two with nothing below it is no memory, and was left out."
_NO_DAY = (
    "Entries with no date got the time of the import. A daily log needs its day in the file's name, as in "
    "2026-03-15.md, or in a heading such as `# 2026-03-15`."
)


@dataclass
class _Entry:
    number: int
    day: date | None
    clock: time | None = None
    title: str = ""
    # Of its heading. 0 for a bullet or a paragraph.
    level: int = 0
    within: str = ""
    # Of the file's title, for what stands directly below it.
    label: str = ""
    lines: list[str] = field(default_factory=list)
    chars: int = 0
    # A short heading with neither text nor other headings below it.
    is_bare: bool = False


def recognises(source: Source) -> bool:
    start, path = decoding.head(source).strip(), decoding.path_of(source)
    if not start or re.match(r'\{\s*"|\[\s*[{\]]|<(!doctype|html|\?xml)|#!', start, re.IGNORECASE):
        return False
    if path.suffix in (".md", ".markdown") or (path.suffix == ".txt" and log_times.written_day(path.name)):
        return True
    return path.suffix not in _OTHER_DOCUMENTS and bool(_MARKS.search(start))


def read(source: Source) -> Iterator[Record]:
    _, lines = markdown_lines.parse(decoding.lines(source))
    headings = (line for line in lines if line.level and log_times.after_day(line.text) is not None)
    named = log_times.day_in(decoding.path_of(source).name, source)
    written = ((f"line {line.number}", log_times.written_day(line.text)) for line in headings)
    day_first = None if named else dates.is_day_first(written, source)
    settings, lines = markdown_lines.parse(decoding.lines(source))
    day = named or log_times.day_in(settings.get("date") or settings.get("title", ""), source)
    keys, tags = values.Keys(NAME), values.names(settings.get("tags"))
    kept = {name: value for name, value in settings.items() if value and name != "tags"}
    if day and kept.get("date") == day.isoformat():
        del kept["date"]
    is_empty, has_bare_heading = True, False
    lacks_day, is_nameless = False, not decoding.path_of(source).suffix
    for entry in _Outline(source, day, day_first, is_named=bool(named)).entries(lines):
        if isinstance(entry, Fault):
            yield entry
            continue
        if not (content := "\n".join(entry.lines).strip()):
            has_bare_heading |= entry.is_bare
            continue
        is_empty = False
        if not entry.day and (is_nameless or entry.clock or log_times.split_time(content)[0]):
            lacks_day = True
        clock = entry.clock or time()
        at = datetime.combine(entry.day, clock, clock.tzinfo or source.zone) if entry.day else None
        fields = {
            "content": content,
            "type": "experience" if at else "world",
            "title": shorten(entry.title, limits.TITLE_CHARS),
            "tags": tags,
            "occurred_at": dates.read_or_none(at and at.isoformat(), source.zone),
            "source": NAME,
            "metadata": values.given({"section": shorten(entry.within, limits.TITLE_CHARS), "front_matter": kept}),
        }
        key = keys.next(entry.day, entry.clock, entry.title, content)
        yield MemoryRecord(place=f"line {entry.number}", key=key, fields=values.given(fields))
    if is_empty and settings:
        yield Fault(place="line 1", why="It has front matter, but no text below it to keep that with.")
    if has_bare_heading:
        yield Remark(place=source.name, text=_BARE_HEADING)
    yield from (Remark(place=source.name, text=text) for text in _advice(decoding.head(source), lacks_day=lacks_day))


def _advice(start: str, *, lacks_day: bool) -> Iterator[str]:
    if _OWN_EXPORT.match(start):
        yield _ONLY_FOR_READING
        return
    if _NUMBERED.search(start):
        yield _PERHAPS_A_RUNBOOK
    if lacks_day:
        yield _NO_DAY


class _Outline:
    def __init__(self, source: Source, day: date | None, day_first: bool | None, *, is_named: bool) -> None:
        self.source, self.day_first, self.is_named = source, day_first, is_named
        # The headings above the present line, after one that stands for the file.
        self.above = [_Entry(0, day)]

    def entries(self, lines: Iterator[Line]) -> Iterator[_Entry | Fault]:
        entry: _Entry | None = None
        is_first = True
        for line in lines:
            if line.is_too_long:
                yield Fault(place=f"line {line.number}", why=decoding.TOO_LONG)
            elif line.level:
                yield from _finished(entry, line.level)
                entry, is_first = self._section(line, is_title=is_first and line.level == 1), False
            elif entry and _continues(entry, line):
                entry.lines.append(line.text)
                entry.chars += len(line.text) + 1
                if entry.chars > limits.IMPORT_LINE_CHARS:
                    yield entry
                    entry.lines, entry.chars = [], 0
            elif line.text and not RULE.fullmatch(line.text):
                yield from _finished(entry)
                entry = self._loose(line)
        yield from _finished(entry)

    def _section(self, line: Line, *, is_title: bool) -> _Entry | None:
        """None where the heading only names the file or the day."""
        while self.above[-1].level >= line.level:
            self.above.pop()
        parent, rest = self.above[-1], log_times.after_day(line.text)
        day = parent.day
        if not self.is_named and (rest is not None or (is_title and not day)):
            day = log_times.day_in(line.text, self.source, self.day_first) or day
        clock, title = log_times.split_time(line.text if rest is None else rest, at_end_too=True)
        if is_title:
            parent.day = parent.day or day
        is_label = not clock and (is_title or not title)
        entry = _Entry(line.number, day, clock or parent.clock, "" if is_label else title, line.level)
        entry.within = parent.title
        if is_label and not log_times.written_day(line.text):
            entry.label = title
        self.above.append(entry)
        return None if is_label else entry

    def _loose(self, line: Line) -> _Entry:
        bullet = BULLET.match(line.text)
        text = line.text[bullet.end() :] if bullet else line.text
        day = self.above[-1].day
        clock, rest = log_times.split_time(text) if day else (None, text)
        return _Entry(line.number, day, clock, within=self.above[-1].label, lines=[rest or text])


def _continues(entry: _Entry, line: Line) -> bool:
    if entry.level or line.is_code or not line.text:
        return True
    if BULLET.match(line.text) or RULE.fullmatch(line.text) or log_times.split_time(line.text)[0]:
        return False
    return line.text[0].isspace() or bool(entry.lines and entry.lines[-1])


def _finished(entry: _Entry | None, next_level: int = 0) -> Iterator[_Entry]:
    if entry is None:
        return
    while entry.lines and (not entry.lines[-1] or RULE.fullmatch(entry.lines[-1])):
        entry.lines.pop()
    # "## Deployed the API" is a whole entry. "## Notes" is none, nor is a heading that only groups others.
    if not entry.lines and next_level <= entry.level:
        entry.is_bare = bool(entry.title)
        entry.lines = [entry.title] if entry.clock or len(entry.title.split()) > 2 else []
    yield entry
