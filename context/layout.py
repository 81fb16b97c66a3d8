"""Token budgeting: fitting passages into a budget of tokens, as text that a prompt can quote. Pure.

All that could be quoted stands in one order that no budget affects, and a context is the longest beginning of that
order that fits. So a larger budget never loses what a smaller one held.
"""

import heapq
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from itertools import groupby
from typing import Any

from django.utils.functional import cached_property

from core.text import fold
from language.quotes import CLOSING, HEADINGS, OPENING

# Cut shorter than this, a passage says nothing.
SHORTEST_TOKENS = 12
GAP = "…"

_PIECE = re.compile(r"[A-Za-z]{1,4}|[0-9]{1,2}|\S|\n")
_OUR_TAG = re.compile(r"<(?=[\s/]*memory)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """One line of a context."""

    heading: str
    kind: str
    id: str
    scope: str
    day: date
    # Who said it, and whatever else stands before the text.
    lead: str = ""
    # Entries of one group stand together, by their `order`, and groups by their first entry's. With none, as chosen.
    group: Hashable = None
    order: Any = 0
    # How many passages its whole text has.
    passages: int = 1
    # Tells apart the entries that are drawn from one record.
    part: int = 0

    @property
    def ref(self) -> str:
        return self.id[:8]

    def __hash__(self) -> int:
        return hash(self.id)

    @cached_property
    def framing(self) -> dict[Hashable, int]:
        """The tokens of what stands around its text, each under the mark by which it is paid for once."""
        return {
            self.heading: _count_frame(f"\n\n## {self.heading}"),
            (self.heading, self.group): _count_frame("\n"),
            (self.heading, self.group, self.day): _count_frame(f"\n{self.day}:") if self.group else 0,
            self: count_tokens(f"\n{_one_line(_start(self))}"),
        }


@dataclass(frozen=True)
class Passage:
    entry: Entry
    text: str
    # Its place among the entry's passages.
    number: int = 0
    # Our own remark on it, such as that it is outdated.
    note: str = ""
    # Whether it follows the passage before it with no space.
    is_glued: bool = False

    @cached_property
    def gist(self) -> Hashable:
        """A profile and a memory may quote the same sentence."""
        return self.entry.id, fold(self.text).rstrip(".!")

    @cached_property
    def tokens(self) -> int:
        return count_tokens(_one_line(f". {self.text} {self.note}")[1:])


# Passages that are quoted all or not at all, such as a question and its "yes". Each may stand without those after it.
Quote = Sequence[Passage]


@dataclass(frozen=True)
class Stream:
    # The most valuable first. They are worked out only as far as the budget reaches.
    quotes: Iterable[Quote]
    # Of the budget, relative to the other streams that still have something to say.
    share: float


@dataclass(frozen=True)
class Layout:
    text: str
    entries: list[Entry]
    # Whether something was left out or cut short.
    truncated: bool


def count_tokens(text: str) -> int:
    """An estimate on the high side, since the agent's tokenizer is unknown."""
    pieces = _PIECE.findall(text)
    wide = 0 if text.isascii() else sum(piece >= "\u0800" for piece in pieces)
    return max(len(pieces) + wide, math.ceil(len(text) / 4))


_count_frame = lru_cache(maxsize=1024)(count_tokens)


def lay_out(streams: Sequence[Stream], max_tokens: int) -> Layout:
    page = _Page(max_tokens - count_tokens(f"{OPENING}\n{CLOSING}"))
    for quote in _by_turns(streams, page):
        if not page.add(quote):
            page.add_beginning(quote)
            return page.layout(is_full=True)
    return page.layout(is_full=False)


def _by_turns(streams: Sequence[Stream], page: "_Page") -> Iterator[Quote]:
    """Weighted fair queueing: next is the stream that would then have had the least for its share."""
    waiting: list[tuple[float, int, Quote, Iterator[Quote]]] = []

    def queue(place: int, quotes: Iterator[Quote], used: float) -> None:
        if quote := next(filter(page.fresh, quotes), None):
            heapq.heappush(waiting, (used + page.cost(quote) / streams[place].share, place, quote, quotes))

    for place, stream in enumerate(streams):
        queue(place, iter(stream.quotes), 0)
    while waiting:
        used, place, quote, quotes = heapq.heappop(waiting)
        yield quote
        queue(place, quotes, used)


@dataclass
class _Page:
    room: int
    lines: dict[Entry, dict[int, Passage]] = field(default_factory=dict)
    # The headings and groups that are open, and the passages that have been said, whatever their entry.
    seen: set[Hashable] = field(default_factory=set)

    def fresh(self, quote: Quote) -> list[Passage]:
        return list({each.gist: each for each in quote if each.text and each.gist not in self.seen}.values())

    def cost(self, quote: Quote) -> int:
        tokens, opened = 0, set[Hashable]()
        for passage in self.fresh(quote):
            entry = passage.entry
            for mark, own in entry.framing.items():
                if mark not in self.seen and mark not in opened:
                    opened.add(mark)
                    tokens += own
            beside = [(entry, passage.number + step) for step in (-1, 1)]
            if entry.passages > 1 and not any(each in self.seen or each in opened for each in beside):
                # It begins a run of passages, which has a gap on either side at most.
                tokens += _count_frame(f" {GAP}") * ((passage.number > 0) + 1)
            opened.add((entry, passage.number))
            tokens += passage.tokens
        return tokens

    def add(self, quote: Quote) -> bool:
        if (tokens := self.cost(quote)) > self.room:
            return False
        self.room -= tokens
        for passage in self.fresh(quote):
            self.lines.setdefault(passage.entry, {})[passage.number] = passage
            self.seen |= {passage.gist, (passage.entry, passage.number), *passage.entry.framing}
        return True

    def add_beginning(self, quote: Quote) -> None:
        """A section is better begun than left out. Any other has said enough to stop at a whole quote."""
        if quote[-1].entry.heading in self.seen:
            return
        for passage in quote:
            if not self.add([passage]):
                cuts = (f"{passage.text[:end]}{GAP}" for end in range(min(len(passage.text), 4 * self.room), 0, -1))
                long_enough = (cut for cut in cuts if count_tokens(cut) >= SHORTEST_TOKENS)
                any(self.add([replace(passage, text=cut)]) for cut in long_enough)
                return

    def layout(self, *, is_full: bool) -> Layout:
        lines, entries = [], []
        for heading in HEADINGS:
            shown = sorted((entry for entry in self.lines if entry.heading == heading), key=lambda entry: entry.order)
            groups = list(dict.fromkeys(entry.group for entry in shown))
            shown.sort(key={entry: groups.index(entry.group) for entry in shown}.__getitem__)
            for place, (_, group) in enumerate(groupby(shown, key=lambda entry: entry.group)):
                lines += [""] if place else [f"\n## {heading}"]
                for day, own in groupby(group, key=lambda entry: entry.day):
                    alike = list(own)
                    lines += [*([f"{day}:"] if alike[0].group else []), *map(self._line, alike)]
            entries += shown
        is_cut = any(len(passages) < entry.passages for entry, passages in self.lines.items())
        return Layout("\n".join([OPENING, *lines, CLOSING]) if lines else "", entries, is_full or is_cut)

    def _line(self, entry: Entry) -> str:
        parts, following = [_start(entry)], 0
        for number, passage in sorted(self.lines[entry].items()):
            joint = f" {GAP} " if number > following else "" if passage.is_glued else " "
            parts += [joint, passage.text, passage.note and f" {passage.note} "]
            following = number + 1
        return _one_line("".join([*parts, f" {GAP}" if following < entry.passages else ""]))


def _start(entry: Entry) -> str:
    """The turns of a conversation stand under their date."""
    return f"- [{entry.ref}] {'' if entry.group else f'({entry.day}) '}{entry.lead}"


def _one_line(text: str) -> str:
    # On one line and without our tag, stored text can neither start a section nor end the quotation.
    return _OUR_TAG.sub("&lt;", " ".join(text.split()))
