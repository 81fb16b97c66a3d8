"""The day and the time of day in a log's file name, headings and bullets."""

import re
from datetime import UTC, date, time

from transfer.importer.readers import dates
from transfer.importer.records import Source

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = re.compile(
    r"(?<!\d)(?:\d{4}[-./_]\d\d?[-./_]\d\d?|(?:19|20)\d{6}|\d\d?[-./]\d\d?[-./]\d{4}"
    rf"|\d\d?(?:st|nd|rd|th|\.)? {_MONTH},? \d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})(?!\d)",
    re.IGNORECASE,
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b"
_EDGES = " \t-–—:|,·*_"
_CLOCK = r"(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?(?:\s?(?P<half>[ap])\.?m\b\.?)?"
_ZONE_OR_END = r"(?:\s?[-–]\s?\d\d?:\d\d(?:\s?[ap]m\b)?)?(?: (?P<utc>UTC|GMT)\b)?"
_LEADING = re.compile(rf"^[*_]{{0,2}}[\[(]?{_CLOCK}{_ZONE_OR_END}[\])]?:?[*_]{{0,2}}(?=$|[\s:,–—-])", re.IGNORECASE)
_TRAILING = re.compile(rf"(?:[\[(]|(?:\s[-–—@|]|,|\sat)\s){_CLOCK}{_ZONE_OR_END}[\])]?$", re.IGNORECASE)
_LONGEST = 1_000


def written_day(text: str) -> str:
    found = _DAY.search(text[:_LONGEST])
    return found[0].replace("_", "-") if found else ""


def day_in(text: str, source: Source, day_first: bool | None = None) -> date | None:
    written = written_day(text)
    if day_first is None:
        day_first = dates.is_day_first([("Its title or name", written)], source)
    try:
        moment = dates.read(written, UTC, day_first=day_first)
    except ValueError:
        return None
    return moment.date() if moment else None


def after_day(heading: str) -> str | None:
    """What follows the date with which a heading starts. None where it starts with something else."""
    bare = re.sub(rf"^[\[(*]*(?:{_WEEKDAY},? )?", "", heading, flags=re.IGNORECASE)
    if not (found := _DAY.match(bare)):
        return None
    return re.sub(rf"^(?:T(?=\d)|[\]), ]*(?:\(?{_WEEKDAY}\)?$)?)", "", bare[found.end() :], flags=re.I).strip(_EDGES)


def split_time(text: str, *, at_end_too: bool = False) -> tuple[time | None, str]:
    """A time at the start of a text, or at its end, and the text without it."""
    for pattern in (_LEADING, _TRAILING) if at_end_too and len(text) <= _LONGEST else (_LEADING,):
        if not (found := pattern.search(text)) or not (found["minute"] or found["half"]):
            continue
        hour = int(found["hour"])
        if found["half"] and hour <= 12:
            hour = hour % 12 + (12 if found["half"].lower() == "p" else 0)
        if hour < 24:
            clock = time(
                hour, int(found["minute"] or 0), int(found["second"] or 0), tzinfo=UTC if found["utc"] else None
            )
            rest = text[: found.start()] + text[found.end() :]
            return clock, re.sub(r"^\s*(?:[-–—:|,·]\s)?", "", rest).strip()
    return None, text
