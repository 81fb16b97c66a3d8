"""The day and the time of day in a log's path, headings and bullets."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from transfer.importer.readers import dates, decoding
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
_REGIONS = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
_REGIONS |= {"EASTERN": "New_York", "CENTRAL": "Chicago", "MOUNTAIN": "Denver", "PACIFIC": "Los_Angeles"}
_UNTIL = r"(?:(?(second)(?!-\d\d:\d\d(?!:)))\s?[-–]\s?(?P<until>\d\d?):\d\d(?:\s?(?P<until_half>[ap])\.?m\b\.?)?)?"
_OFFSET = r"[-+](?:0\d|1[0-4]):?[0-5]\d"
# A name that could be a word, as in "10:00 CT scan", counts only where no word follows it.
_ZONE = (
    rf"(?:\s?(?P<open>\()?(?P<zone>(?:UTC|GMT)(?:{_OFFSET}|[-+](?:1[0-4]|0?\d)(?::[0-5]\d)?)?|{_OFFSET}"
    rf"|(?-i:{'|'.join(dates.ZONE_HOURS)}|CST|IST|BST|[A-Z]{{2,4}}T(?=[\])]))"
    r"|(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)(?:/[a-z_]{1,30}){1,2}"
    rf"|(?:{'|'.join(_REGIONS)})(?: time)?(?! ?\w))\b(?(open)\)))?"
)
_MONTH_IN_PATH = rf"(?:(?P<number>\d\d?)(?:[-_. ]+{_MONTH})?|(?P<name>{_MONTH}))"
_SPREAD_DAY = re.compile(
    rf"^(?:.*/)?(?P<year>(?:19|20)\d\d)[-_/](?:(?P=year)[-_])?{_MONTH_IN_PATH}[-_/ ](?:(?P=number)-)?"
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?(?=$|[-_/ ])"
)
_LONGEST = 1_000


@dataclass(frozen=True)
class Notation:
    """How a time may be written at the start of a text, and at its end."""

    leading: re.Pattern[str]
    trailing: re.Pattern[str]


def _notation(clock: str, opening: str = "") -> Notation:
    return Notation(
        re.compile(rf"^[*_]{{0,2}}[\[(]?{clock}[\])]?:?[*_]{{0,2}}(?=$|[\s:,–—-])", re.IGNORECASE),
        re.compile(rf"(?:[\[(]|(?:\s[-–—@|]|,|\sat)\s{opening}){clock}[\])]?$", re.IGNORECASE),
    )


NOTATION = _notation(_CLOCK + _UNTIL + _ZONE, r"|\s(?=\d\d?:\d\d\s?[ap]\.?m\b)")
# The first release's, whose records must be known again.
FORMER_NOTATION = _notation(_CLOCK + r"(?:\s?[-–]\s?\d\d?:\d\d(?:\s?[ap]m\b)?)?(?: (?P<zone>UTC|GMT)\b)?")


class UnclearZone(tzinfo):
    """A name that stands for several zones, such as CST, or for none that is known."""

    def __init__(self, name: str) -> None:
        self.name = name

    def tzname(self, moment: datetime | None) -> str:
        return self.name

    def utcoffset(self, moment: datetime | None) -> None:
        return None

    def dst(self, moment: datetime | None) -> None:
        return None


def written_day(text: str) -> str:
    found = _DAY.search(text[:_LONGEST])
    return found[0].replace("_", "-") if found else ""


def without_day(text: str) -> str:
    if not (found := _DAY.search(text[:_LONGEST])):
        return "" if re.fullmatch(_WEEKDAY, text, re.IGNORECASE) else text
    rest = re.sub(rf"\b{_WEEKDAY}|\(\)|\[\]", "", text[: found.start()] + text[found.end() :], flags=re.IGNORECASE)
    return " ".join(rest.removesuffix("()").strip(_EDGES).split())


def day_in(text: str, source: Source, day_first: bool | None = None) -> date | None:
    written = written_day(text)
    if day_first is None:
        day_first = dates.is_day_first([("Its title or name", written)], source)
    try:
        moment = dates.read(written, UTC, day_first=day_first)
    except ValueError:
        return None
    return moment.date() if moment else None


def day_in_path(source: Source) -> date | None:
    """From `2026/03/15.md`, or a folder whose name starts with a day. `backup-2026-03-15` dates no entry."""
    path = decoding.path_of(source)
    if found := _SPREAD_DAY.search(str(path.parent / path.stem)):
        year, day = found["year"], found["day"]
        return day_in(f"{day} {found['name']} {year}" if found["name"] else f"{year}-{found['number']}-{day}", source)
    dated = (folder for folder in reversed(path.parent.parts) if after_day(folder) is not None)
    return day_in(next(dated, ""), source)


def after_day(heading: str) -> str | None:
    """What follows the date with which a heading starts. None where it starts with something else."""
    bare = re.sub(rf"^[\[(*]*(?:{_WEEKDAY},? )?", "", heading, flags=re.IGNORECASE)
    if not (found := _DAY.match(bare)):
        return None
    return re.sub(rf"^(?:T(?=\d)|[\]), ]*(?:\(?{_WEEKDAY}\)?$)?)", "", bare[found.end() :], flags=re.I).strip(_EDGES)


def split_time(text: str, notation: Notation = NOTATION, *, at_end_too: bool = False) -> tuple[time | None, str]:
    """A time at the start of a text, or at its end, and the text without it."""
    patterns = (notation.leading, notation.trailing) if at_end_too and len(text) <= _LONGEST else (notation.leading,)
    for pattern in patterns:
        if not (found := pattern.search(text)) or not (found["minute"] or found["half"]):
            continue
        if (hour := _hour(found.groupdict())) < 24:
            clock = time(hour, int(found["minute"] or 0), int(found["second"] or 0), tzinfo=_zone(found["zone"]))
            rest = text[: found.start()] + text[found.end() :]
            return clock, re.sub(r"^\s*(?:[-–—:|,·]\s)?", "", rest).strip()
    return None, text


def moment_of(day: date, clock: time, own_zone: tzinfo) -> tuple[datetime | None, bool]:
    """And whether its zone is certain. An unclear one is taken for the team's, which may well go by that name."""
    moment, is_certain = datetime.combine(day, clock, clock.tzinfo or own_zone), True
    if isinstance(clock.tzinfo, UnclearZone):
        moment = moment.replace(tzinfo=own_zone)
        is_certain = moment.tzname() == clock.tzinfo.name
    return dates.read_or_none(moment.isoformat(), own_zone), is_certain


def _hour(parts: dict[str, str]) -> int:
    hour, half = int(parts["hour"]), parts["half"] or parts.get("until_half")
    if not half or hour > 12:
        return hour
    # "2:00-3:00 PM" starts after noon, and "11:00-1:00 PM" before it.
    is_other_half = not parts["half"] and hour % 12 > int(parts["until"]) % 12
    return hour % 12 + (12 if (half.lower() == "p") != is_other_half else 0)


def _zone(written: str | None) -> tzinfo | None:
    if not written:
        return None
    name = written.upper().removesuffix(" TIME")
    if name in dates.ZONE_HOURS:
        return timezone(timedelta(hours=dates.ZONE_HOURS[name]))
    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", name):
        return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    if name in _REGIONS:
        return ZoneInfo(f"America/{_REGIONS[name]}")
    if "/" in name:
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(written)
    return UnclearZone(name)
