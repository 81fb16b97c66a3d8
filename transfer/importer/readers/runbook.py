"""A Markdown runbook: its numbered list becomes the steps of a procedure."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from anyascii import anyascii

from core import limits
from core.errors import Invalid
from core.text import digest, shorten
from transfer.importer.readers import decoding, front_matter, log_times, markdown_lines
from transfer.importer.readers.front_matter import FrontMatter
from transfer.importer.readers.markdown_lines import Line
from transfer.importer.records import Fault, ProcedureRecord, Record, Source

NAME = "runbook"

_MOST_BYTES = 4 * 1024 * 1024
_SETTINGS = ("title", "slug", "description", "tags")
_STEP = re.compile(r"( {0,3})(\d{1,4})[.)][ \t\xa0]+")
_STEP_HEADING = re.compile(r"(?:step )?\d{1,4}[.):] +", re.IGNORECASE)
_CALLED_ONE = re.compile(r"\b(run ?book|playbook|procedure|how to|checklist|sop)\b", re.IGNORECASE)
_STEPS = re.compile(r"(steps|procedure|instructions)\b", re.IGNORECASE)


@dataclass
class _List:
    heading: str
    steps: list[list[Line]] = field(default_factory=list)


def recognises(source: Source) -> bool:
    """Only where it is plain: an undated file that calls itself one, or has a list under "Steps"."""
    path = decoding.path_of(source)
    if source.size > decoding.HEAD_BYTES or path.name == "memory.md" or log_times.written_day(path.name):
        return False
    # A file must keep its format between releases, or importing it again would store it in both.
    front, parsed = markdown_lines.parse_as_formerly(enumerate(decoding.head(source).split("\n"), 1))
    lines = list(parsed)
    title, steps = _title(front, lines), _steps(lines)
    if not steps or len(steps.steps) < 2 or log_times.written_day(title):
        return False
    return bool(_CALLED_ONE.search(f"{title} {path.stem.replace('_', ' ')}") or _STEPS.match(steps.heading))


def read(source: Source) -> Iterator[Record]:
    if source.size > _MOST_BYTES:
        raise Invalid(f"A runbook may have at most {_MOST_BYTES} bytes.")
    front, parsed = markdown_lines.parse(decoding.lines(source))
    lines = list(parsed)
    if not (found := _steps(lines)):
        raise Invalid("A runbook needs a numbered list of steps, and this file has none. Import it as markdown.")
    if front.is_unreadable:
        yield Fault(place="line 1", why=front_matter.UNREADABLE)
    title, slug = _names(source, front, lines)
    former_front, former_lines = markdown_lines.parse_as_formerly(decoding.lines(source))
    used = {line.number for step in found.steps for line in step}
    rest = (
        "#" * line.level + " " + line.text if line.level else line.text
        for line in lines
        if line.number not in used and not (line.level and (line.text == title or _STEPS.fullmatch(line.text)))
    )
    others = [f"{name}: {front.text(name)}" for name in front.settings if front.text(name) and name not in _SETTINGS]
    yield ProcedureRecord(
        place=f"line {found.steps[0][0].number}",
        slug=slug,
        former_slug=_names(source, former_front, list(former_lines))[1],
        title=shorten(title, limits.TITLE_CHARS),
        steps=[_written(step) for step in found.steps],
        description=re.sub(r"\n{3,}", "\n\n", "\n".join([front.text("description"), *rest, "", *others])).strip(),
        tags=front.tags,
    )


def slug_of(title: str) -> str:
    slug = re.sub(r"[^a-z0-9]+", "-", anyascii(title).lower())[: limits.SLUG_CHARS].strip("-")
    return slug or f"procedure-{digest(title)[:8]}"


def _names(source: Source, front: FrontMatter, lines: list[Line]) -> tuple[str, str]:
    """Its title and its slug."""
    title = _title(front, lines) or re.sub(r"[-_]+", " ", decoding.path_of(source).stem).capitalize()
    return title, slug_of(front.text("slug") or re.sub(r"^runbook *[:–—-]|[:–—-]? runbook$", "", title, flags=re.I))


def _title(front: FrontMatter, lines: list[Line]) -> str:
    first = next((line.text for line in lines if line.level), "")
    return front.text("title") or ("" if _STEPS.fullmatch(first) or _STEP_HEADING.match(first) else first)


def _steps(lines: list[Line]) -> _List | None:
    """Numbered headings, else the list under "Steps", else the longest list."""
    headings = _numbered_headings(lines)
    if len(headings.steps) > 1:
        return headings
    return max(_lists(lines), key=lambda each: (bool(_STEPS.match(each.heading)), len(each.steps)), default=None)


def _numbered_headings(lines: list[Line]) -> _List:
    found, level, is_open = _List(""), 0, False
    for line in lines:
        if line.level and _STEP_HEADING.match(line.text) and level in (0, line.level):
            found.steps.append([])
            level, is_open = line.level, True
        elif 0 < line.level <= level:
            is_open = False
        if is_open:
            found.steps[-1].append(line)
    return found


def _lists(lines: list[Line]) -> list[_List]:
    lists: list[_List] = []
    heading, last_heading, indent, is_open = "", None, 0, False
    for line in lines:
        step = None if line.is_code or line.level else _STEP.match(line.text)
        if line.level:
            heading, last_heading, is_open = line.text, None, False
        elif step and not (is_open and len(step[1]) > indent + 1):
            # A list that counts on after a note or a heading is still the same list.
            if not lists or (int(step[2]) <= 1 and last_heading is None):
                lists.append(_List(heading))
            lists[-1].steps.append([line])
            last_heading, indent, is_open = heading, len(step[1]), True
        elif is_open and (line.is_code or not line.text[:1].strip() or lists[-1].steps[-1][-1].text):
            lists[-1].steps[-1].append(line)
        else:
            last_heading, is_open = None, False
    return lists


def _written(step: list[Line]) -> str:
    first = (_STEP_HEADING if step[0].level else _STEP).sub("", step[0].text, count=1)
    return (first + "\n" + textwrap.dedent("\n".join(line.text for line in step[1:]))).strip()
