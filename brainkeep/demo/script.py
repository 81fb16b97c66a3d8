"""The script parser, for the files in month/, which say who did what, and when.

    @ oncall ops                            who acts in the lines below, and in which scope (by default their own)
    12 09:30 | VERB | CELL | name=value     twelve days ago at 09:30; `actions.VERBS` says what each verb takes
    + | VERB | CELL                         a minute after the line above

In a cell, `{+3}` stands for the date three days from today.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.resources import files

DAY = timedelta(days=1)
_OPTION = re.compile(r"([a-z_]+)=(.*)")
_DATE = re.compile(r"\{([+-]\d+)\}")


@dataclass(frozen=True)
class Line:
    at: datetime
    agent: str
    scope: str | None
    verb: str
    cells: list[str]
    options: dict[str, str]


@dataclass(frozen=True)
class Calendar:
    now: datetime

    def midnight(self, days_ago: int = 0) -> datetime:
        return self.now.replace(hour=0, minute=0, second=0, microsecond=0) - days_ago * DAY

    def moment(self, days_ago: int, since_midnight: timedelta) -> datetime:
        """Today's work is squeezed into the part of today that has passed."""
        share = 1 if days_ago else (self.now - self.midnight()) / DAY
        return self.midnight(days_ago) + since_midnight * share


def read(calendar: Calendar) -> list[Line]:
    sources = sorted(files(__package__).joinpath("month").iterdir(), key=lambda source: source.name)
    lines = (line for source in sources for line in _parse(source.read_text("utf-8"), calendar))
    return sorted(lines, key=lambda line: line.at)


def _parse(text: str, calendar: Calendar) -> Iterator[Line]:
    def date(match: re.Match[str]) -> str:
        day = calendar.midnight(-int(match[1]))
        return f"{day.day} {day:%B %Y}"

    agent, scope, days_ago, time = "", "", 0, timedelta()
    for row in _DATE.sub(date, text).splitlines():
        if row.startswith("@"):
            agent, _, scope = row.removeprefix("@ ").partition(" ")
        elif row and not row.startswith("#"):
            when, verb, *rest = (cell.strip() for cell in row.split("|"))
            if when == "+":
                time += timedelta(minutes=1)
            else:
                days_ago, hours, minutes = map(int, re.split("[ :]", when))
                time = timedelta(hours=hours, minutes=minutes)
            options = {match[1]: match[2] for cell in rest if (match := _OPTION.fullmatch(cell))}
            cells = [cell for cell in rest if not _OPTION.fullmatch(cell)]
            yield Line(calendar.moment(days_ago, time), agent, scope or None, verb, cells, options)
