"""Texts in which the secrets are labelled."""

import random
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).parent / "secret_cases"
ALPHABETS = {
    "A": string.ascii_letters + string.digits,
    "a": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
    "h": "0123456789abcdef",
    "d": string.digits,
}


@dataclass(frozen=True)
class Case:
    text: str
    spans: list[tuple[int, int]]


def read_cases(path: Path) -> Iterator[Case]:
    """A case a line, with each secret in ⟦ ⟧ and ⏎ for a line break.

    No line holds a whole token, which would alarm a repository's scanners: ¦ joins two pieces, and ‹h40› stands for
    40 random characters of one of the alphabets.
    """
    for line in path.read_text(encoding="utf-8").splitlines():
        draw = random.Random(line).choices
        pieces = re.split(r"‹(\w\d+)›", line.replace("¦", "").replace("⏎", "\n"))
        pieces[1::2] = ["".join(draw(ALPHABETS[piece[0]], k=int(piece[1:]))) for piece in pieces[1::2]]
        parts = re.split("[⟦⟧]", "".join(pieces))
        ends = [len("".join(parts[: place + 1])) for place in range(len(parts))]
        yield Case("".join(parts), list(zip(ends[::2], ends[1::2], strict=False)))
