"""The labelled changes and look-alikes in benchmarks/data, and the small talk around them."""

from dataclasses import dataclass, field
from pathlib import Path

DATA = Path(__file__).with_name("data")


@dataclass
class Group:
    """One earlier turn, and the later ones that change it or only look as if they did."""

    kind: str
    is_test: bool
    earlier: str
    question: str = ""
    past_question: str = ""
    changes: list[str] = field(default_factory=list)
    look_alikes: list[str] = field(default_factory=list)


def read_groups() -> tuple[list[Group], dict[str, list[str]]]:
    """The groups, and three descriptions of each kind."""
    groups: list[Group] = []
    descriptions: dict[str, list[str]] = {}
    kind, count = "", 0
    for line in _lines("changes.txt") + _lines("changes-more.txt"):
        if line.startswith("== ") and ": " not in line:
            kind = line[3:]
        elif line.startswith("== "):
            kind, described = line[3:].split(": ")
            parts = described.split("; ")
            if len(parts) < 3:
                words = described.replace(";", ",").split(", ")
                parts = [", ".join(words[start::3]) for start in range(3)]
            descriptions[kind], count = [*parts[:2], ", ".join(parts[2:])], 0
        elif line[:2] in ("+ ", "- "):
            (groups[-1].changes if line[0] == "+" else groups[-1].look_alikes).append(line[2:])
        else:
            count += 1
            earlier, *questions = line.split(" | ")
            question, past_question = [*questions, "", ""][:2]
            groups.append(Group(kind, bool(question) and count % 3 == 0, earlier, question, past_question))
    return groups, descriptions


def read_talk() -> list[str]:
    return _lines("changes-talk.txt")


def read_threads() -> list[list[str]]:
    return [line.split(" | ") for line in _lines("changes-threads.txt")]


def _lines(name: str) -> list[str]:
    return [line for line in (DATA / name).read_text().splitlines() if line and not line.startswith("#")]
