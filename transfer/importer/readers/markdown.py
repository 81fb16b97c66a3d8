"""Daily logs and MEMORY.md. A section is a memory, and so is each bullet or paragraph that stands under no heading."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, time
from pathlib import PureWindowsPath
from urllib.parse import unquote

from core import limits
from core.errors import Invalid
from core.text import shorten
from transfer.importer.readers import dates, decoding, front_matter, log_times, markdown_lines, values, wiki_markup
from transfer.importer.readers.log_times import FORMER_NOTATION, NOTATION
from transfer.importer.readers.markdown_lines import BULLET, RULE, Line
from transfer.importer.records import Fault, Former, MemoryRecord, Record, Remark, Source

NAME = "markdown"

_MARKS = re.compile(r"^(#{1,6} |[-*] )\S", re.MULTILINE)
# It serves the bullets below it as a heading: "**Priya**" or "Priya:".
_LEAD_IN = re.compile(r"\*\*([^\W\d][^*\n.!?]{0,50}?):?\*\*:?|([^\W\d][^:\n.!?]{0,50}):")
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
    "Entries with no date got the time of the import. To date them, put the day in the path, as in 2026-03-15.md or "
    "2026/03/15.md, in `date` in the front matter, or in a heading such as `# 2026-03-15`."
)
_UNCLEAR_ZONE = "Its time zone is unknown or ambiguous, so the team's was used. Write it like UTC-6 or America/Chicago."
_CREATED = ("created", "date created", "date_created", "date-created", "created_at", "created at", "creation date")
# A file's title that says nothing about what is in it.
_GENERIC = re.compile(r"(my |daily |long.term )?(memory|memories|notes?|journal|log|diary)(\.md)?", re.IGNORECASE)
# A file's name that says nothing either. The last is a day's number, as in 2026/03/15.md.
_GENERIC_NAME = re.compile(r"readme|index|contents|untitled.*|export|claude|agents|[\W\d_]*", re.IGNORECASE)


@dataclass
class _Entry:
    number: int
    day: date | None
    clock: time | None = None
    title: str = ""
    # Of its heading. 0 for a bullet or a paragraph.
    level: int = 0
    within: str = ""
    # The headings that it stands under, its own last, without those that only give a day or a time.
    headings: tuple[str, ...] = ()
    # Of the file's title, for what stands directly below it.
    label: str = ""
    lines: list[str] = field(default_factory=list)
    chars: int = 0
    # A short heading with neither text nor other headings below it.
    is_bare: bool = False
    is_bullet: bool = False

    @property
    def content(self) -> str:
        return "\n".join(self.lines).strip()


def recognises(source: Source) -> bool:
    start, path = decoding.head(source).strip(), decoding.path_of(source)
    if not start or re.match(r'\{\s*"|\[\s*[{\]]|<(!doctype|html|\?xml)|#!', start, re.IGNORECASE):
        return False
    if path.suffix in (".md", ".markdown") or (path.suffix == ".txt" and log_times.written_day(path.name)):
        return True
    return path.suffix not in _OTHER_DOCUMENTS and bool(_MARKS.search(start))


def read(source: Source) -> Iterator[Record]:
    outline, earlier = _Outline(source), _FormerRecords(source)
    front, keys = outline.front, values.Keys(NAME)
    block = source.block or wiki_markup.block_finder([source])
    tags = list(filter(None, map(wiki_markup.shown, front.tags)))
    kept = {name: value for name, value in front.settings.items() if value and name != "tags"}
    if outline.day and kept.get("date") == outline.day.isoformat():
        del kept["date"]
    if front.is_unreadable:
        yield Fault(place="line 1", why=front_matter.UNREADABLE)
    is_empty, has_bare_heading, lacks_day = True, False, False
    for entry in outline.entries():
        if isinstance(entry, Fault):
            yield entry
            continue
        if not (text := wiki_markup.shown(entry.content)):
            has_bare_heading |= entry.is_bare
            continue
        place, day, at = f"line {entry.number}", entry.day or outline.fallback_day, None
        if day:
            at, is_certain = log_times.moment_of(day, entry.clock or time(), source.zone)
            if not is_certain:
                yield Fault(place=place, why=_UNCLEAR_ZONE)
        is_empty, lacks_day = False, lacks_day or not at
        title, within = wiki_markup.shown(" › ".join(entry.headings)), wiki_markup.shown(entry.within)
        content = wiki_markup.resolved(text, block)
        fields = {
            "content": content,
            "type": "experience" if at else "world",
            "title": shorten(wiki_markup.resolved(title, block), limits.TITLE_CHARS),
            "tags": tags,
            "occurred_at": at,
            "source": NAME,
            "metadata": values.given({"section": shorten(within, limits.TITLE_CHARS), "front_matter": kept}),
        }
        # The first part keeps it apart from every former key, or another file's entry could claim its memory.
        key = keys.next("outline", day, entry.clock, title, text)
        formerly = earlier.of(entry, content)
        # The file may have come before without the pages that it refers to.
        if (alone := wiki_markup.resolved(text)) != content:
            formerly.append(Former(key, alone))
        yield MemoryRecord(place=place, key=key, fields=values.given(fields), formerly=formerly)
    if is_empty and front.settings:
        yield Fault(place="line 1", why="It has front matter, but no text below it to keep that with.")
    if has_bare_heading:
        yield Remark(place=source.name, text=_BARE_HEADING)
    start = decoding.head(source)
    if _OWN_EXPORT.match(start):
        yield Remark(place=source.name, text=_ONLY_FOR_READING)
        return
    if _NUMBERED.search(start):
        yield Remark(place=source.name, text=_PERHAPS_A_RUNBOOK)
    if lacks_day:
        yield Remark(place=source.name, text=_NO_DAY, names_file=True)


class _Outline:
    notation = NOTATION
    parse = staticmethod(markdown_lines.parse)

    def __init__(self, source: Source) -> None:
        self.source = source
        self.front, lines = self.parse(decoding.lines(source))
        named = log_times.day_in(decoding.path_of(source).name, source)
        headings = (line for line in lines if line.level and log_times.after_day(line.text) is not None)
        written = ((f"line {line.number}", log_times.written_day(line.text)) for line in headings)
        self.day_first, self.is_named = None if named else dates.is_day_first(written, source), bool(named)
        self.day = named or log_times.day_in(self.front.text("date", "title"), source)
        # For what neither the file's name, nor its `date`, nor a heading dates.
        self.fallback_day = None if self.day else self._fallback_day()
        # The headings above the present line, after one that stands for the file.
        self.above = [_Entry(0, self.day, headings=_below((), self._page_name()))]

    def _page_name(self) -> str:
        """In Obsidian and Logseq the file's name is the page's title, and often all that says whom it is about."""
        if named := self.front.text("name", "title"):
            return _subject(named)
        path = PureWindowsPath(self.source.name)
        if path.suffix.lower() != ".md":
            return ""
        first = next((line for line in self.parse(decoding.lines(self.source))[1] if line.text), None)
        if first and first.level == 1:
            return ""
        # Logseq escapes some characters, and a browser numbers a second download.
        name = _subject(re.sub(r" \(\d+\)$", "", unquote(path.stem)).replace("___", "/").replace("_", " "))
        return "" if _GENERIC_NAME.fullmatch(name) else name

    def _fallback_day(self) -> date | None:
        return log_times.day_in_path(self.source) or log_times.day_in(self.front.text(*_CREATED), self.source)

    def _described(self) -> Iterator[_Entry]:
        if description := self.front.text("description", "summary"):
            # On the block's first line, where the first release began the memory that it made of some blocks.
            yield _Entry(2, self.day, headings=self.above[0].headings, lines=[description])

    def entries(self) -> Iterator[_Entry | Fault]:
        yield from self._described()
        _, lines = self.parse(decoding.lines(self.source))
        entry: _Entry | None = None
        is_first, lead = True, ""
        for line in lines:
            if line.is_too_long:
                yield Fault(place=f"line {line.number}", why=decoding.TOO_LONG)
            elif line.level:
                yield from _finished(entry, line.level)
                entry, is_first = self._section(line, is_title=is_first and line.level == 1), False
                lead = ""
            elif entry and _continues(entry, line):
                entry.lines.append(line.text)
                entry.chars += len(line.text) + 1
                if entry.chars > limits.IMPORT_LINE_CHARS:
                    yield entry
                    entry.lines, entry.chars = [], 0
            elif line.text and not RULE.fullmatch(line.text):
                if not BULLET.match(line.text):
                    lead = ""
                elif entry and (heading := self._as_lead_in(entry)):
                    entry, lead = None, heading
                yield from _finished(entry)
                entry = self._loose(line, lead)
        yield from _finished(entry)

    def _section(self, line: Line, *, is_title: bool) -> _Entry | None:
        """None where the heading only names the file or the day."""
        while self.above[-1].level >= line.level:
            self.above.pop()
        parent, rest = self.above[-1], log_times.after_day(line.text)
        day = parent.day
        if not self.is_named and (rest is not None or (is_title and not day)):
            day = log_times.day_in(line.text, self.source, self.day_first) or day
        text = line.text if rest is None else rest
        clock, title = log_times.split_time(text, self.notation, at_end_too=True)
        if is_title:
            parent.day = parent.day or day
        # Where entries begin and end must not change with the notation, or they could not be known again.
        is_label = (is_title or not text) and not log_times.split_time(text, FORMER_NOTATION, at_end_too=True)[0]
        entry = _Entry(line.number, day, clock or parent.clock, "" if is_label else title, line.level)
        entry.within = parent.title
        # With no day to go with, a time is only kept as words.
        heading = title if day or self.fallback_day else text
        entry.headings = _below(parent.headings, _subject(heading) if is_label else heading)
        if is_label and not log_times.written_day(line.text):
            entry.label = title
        self.above.append(entry)
        return None if is_label else entry

    def _as_lead_in(self, entry: _Entry) -> str:
        is_plain = not entry.is_bullet and entry.clock == self._clock_above()
        found = _LEAD_IN.fullmatch(entry.content) if is_plain else None
        return (found[1] or found[2]) if found else ""

    def _loose(self, line: Line, lead: str) -> _Entry:
        bullet = BULLET.match(line.text)
        text = line.text[bullet.end() :] if bullet else line.text
        parent = self.above[-1]
        clock, rest = log_times.split_time(text, self.notation) if parent.day or self.fallback_day else (None, text)
        entry = _Entry(line.number, parent.day, clock or self._clock_above(), lines=[rest or text])
        entry.within, entry.headings, entry.is_bullet = parent.label, _below(parent.headings, lead), bool(bullet)
        return entry

    def _clock_above(self) -> time | None:
        return self.above[-1].clock


class _FormerOutline(_Outline):
    """The file as the first release read it."""

    notation = FORMER_NOTATION
    parse = staticmethod(markdown_lines.parse_as_formerly)

    def _fallback_day(self) -> None:
        return None

    def _clock_above(self) -> None:
        return None

    def _described(self) -> Iterator[_Entry]:
        return iter(())


class _FormerRecords:
    """What the first release made of each entry, matched by the line on which it starts."""

    def __init__(self, source: Source) -> None:
        self.records = self._read(source)
        self.next = next(self.records, None)

    def of(self, entry: _Entry, shown: str) -> list[Former]:
        """Ask in the order of the file."""
        while self.next and self.next[0] < entry.number:
            self.next = next(self.records, None)
        if not self.next or self.next[0] > entry.number:
            return []
        (_, key, content), self.next = self.next, next(self.records, None)
        return [Former(key, None if content == shown else content)]

    @staticmethod
    def _read(source: Source) -> Iterator[tuple[int, str, str]]:
        keys = values.Keys(NAME)
        # What it refused, it did not import.
        with suppress(Invalid):
            for entry in _FormerOutline(source).entries():
                if isinstance(entry, _Entry) and (content := entry.content):
                    yield entry.number, keys.next(entry.day, entry.clock, entry.title, content), content


def _subject(title: str) -> str:
    """What a file's title says beyond its day."""
    words = log_times.without_day(title)
    return "" if _GENERIC.fullmatch(words) else words


def _below(headings: tuple[str, ...], heading: str) -> tuple[str, ...]:
    is_repeat = heading.casefold() in map(str.casefold, headings[-1:])
    return headings if is_repeat or not heading else (*headings, shorten(heading, limits.TITLE_CHARS))


def _continues(entry: _Entry, line: Line) -> bool:
    if entry.level or line.is_code or not line.text:
        return True
    if BULLET.match(line.text) or RULE.fullmatch(line.text) or log_times.split_time(line.text, FORMER_NOTATION)[0]:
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
