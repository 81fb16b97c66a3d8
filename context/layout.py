"""Token budgeting: fitting entries into a budget of tokens, as text that a prompt can quote. Pure."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.text import fold, shorten
from language import excerpts
from language.quotes import CLOSING, OPENING

# No entry takes more of the budget than this, so that a long document cannot crowd out the rest.
LARGEST_SHARE = 0.3
# Cut shorter than this, an entry says nothing.
SHORTEST_TOKENS = 30

_PIECE = re.compile(r"[A-Za-z]{1,4}|[0-9]{1,2}|\S|\n")
_OUR_TAG = re.compile(r"<(?=[\s/]*memory)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    kind: str
    id: str
    scope: str
    # Who and when, before the text.
    lead: str
    text: str
    # Entries that say the same have the same gist. By default it is the text.
    gist: str = ""

    @property
    def ref(self) -> str:
        return self.id[:8]

    @property
    def line(self) -> str:
        # On one line and without our tag, stored text can neither start a section nor end the quotation.
        return _OUR_TAG.sub("&lt;", " ".join(f"- [{self.ref}] {self.lead} {self.text}".split()))


@dataclass(frozen=True)
class Section:
    heading: str
    # The most valuable first.
    entries: Sequence[Entry]
    # Of the budget, before the sections after it have had theirs.
    share: float
    # Turns are chosen newest first, and shown in the order in which they were said.
    shown_reversed: bool = False


@dataclass(frozen=True)
class Layout:
    text: str
    entries: list[Entry]
    # Whether the budget left something out or cut it short.
    truncated: bool


def count_tokens(text: str) -> int:
    """An estimate on the high side, since the agent's tokenizer is unknown."""
    pieces = sum(1 if piece < "\u0800" else 2 for piece in _PIECE.findall(text))
    return max(pieces, math.ceil(len(text) / 4))


def lay_out(sections: Sequence[Section], max_tokens: int, stems: Sequence[str] = ()) -> Layout:
    """Each section gets up to its share, in order. Then they take what is left, in order again.

    An entry that is too long keeps the passage that holds most of the `stems`.
    """
    room = max_tokens - count_tokens(f"{OPENING}\n{CLOSING}")
    largest = max(int(room * LARGEST_SHARE), 2 * SHORTEST_TOKENS)
    waiting = _without_repeats(sections)
    chosen: list[list[Entry]] = [[] for _ in sections]
    was_cut = False
    for allowances in ([room * section.share for section in sections], [room] * len(sections)):
        for section, queue, taken, allowance in zip(sections, waiting, chosen, allowances, strict=True):
            while queue and allowance > 0:
                heading = 0 if taken else count_tokens(f"\n## {section.heading}\n")
                if (entry := _fitted(queue[0], min(largest, room - heading), stems)) is None:
                    break
                was_cut |= entry is not queue.pop(0)
                taken.append(entry)
                cost = heading + count_tokens(f"{entry.line}\n")
                room, allowance = room - cost, allowance - cost
    lines, entries = [], []
    for section, taken in zip(sections, chosen, strict=True):
        shown = taken[::-1] if section.shown_reversed else taken
        lines += [f"\n## {section.heading}", *(entry.line for entry in shown)] if shown else []
        entries += shown
    return Layout("\n".join([OPENING, *lines, CLOSING]) if lines else "", entries, was_cut or any(waiting))


def _without_repeats(sections: Sequence[Section]) -> list[list[Entry]]:
    seen: set[str] = set()
    kept: list[list[Entry]] = []
    for section in sections:
        kept.append([])
        for entry in section.entries:
            marks = {entry.id, fold(entry.gist or entry.text).rstrip(".!")}
            # A memory that held only an earlier context has no text.
            if entry.text and seen.isdisjoint(marks):
                kept[-1].append(entry)
            seen |= marks
    return kept


def _fitted(entry: Entry, tokens: int, stems: Sequence[str]) -> Entry | None:
    # No character counts for less than a quarter of a token.
    chars, fitted = 4 * tokens, entry
    while len(fitted.text) > 4 * tokens or count_tokens(f"{fitted.line}\n") > tokens:
        if tokens < SHORTEST_TOKENS or chars < SHORTEST_TOKENS:
            return None
        fitted, chars = replace(entry, text=_cut(fitted.text, chars, stems)), int(chars * 0.9)
    return fitted


def _cut(text: str, chars: int, stems: Sequence[str]) -> str:
    start = text.find(excerpts.by_words(text, stems, chars)[0])
    return shorten(f"…{text[start:]}" if start else text, chars)
