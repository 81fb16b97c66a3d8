"""Change detection where a memory is not in English: by the sentences' vectors, with no rule about words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from core.text import fold
from inference.heads import Heads, Reading
from language.clauses import own_clauses
from language.detection import is_english
from language.masking import masking
from memories.models import Memory
from memories.updates import headings
from memories.updates.detection import is_one_voice
from memories.updates.links import Found, Span
from memories.updates.statements import MOST_STATEMENTS, READ_CHARS

# The heads' probability from which a link is sure, and from which it is worth showing both memories for.
SURE_FROM, UNSURE_FROM = 0.65, 0.35
# A sentence less likely than this to state something neither changes nor is changed.
LEAST_STATES = 0.15
# Each neighbour's sentences are embedded, which bounds their number.
NEIGHBOURS = 24


@dataclass(frozen=True)
class Sentence:
    memory: Memory
    span: Span
    text: str
    reading: Reading


@masking()
def is_foreign(memory: Memory) -> bool:
    return not is_english(memory.content)


class Reader:
    """For one slice of sleep. Its methods raise ModelUnavailable."""

    def __init__(self, heads: Heads) -> None:
        self._heads = heads
        self._read: dict[int, list[Sentence]] = {}

    @masking()
    def sentences_of(self, memories: Sequence[Memory]) -> list[Sentence]:
        """Those that say how something stands. An assistant's and a tool's are advice and reports."""
        unread = {each.pk: each for each in memories if each.pk not in self._read}
        self._read |= {pk: [] for pk in unread}
        clauses = [
            (memory, clause)
            for memory in unread.values()
            if memory.role not in (Memory.Role.ASSISTANT, Memory.Role.TOOL)
            for clause in islice(own_clauses(memory.content[:READ_CHARS]), MOST_STATEMENTS)
        ]
        for (memory, clause), reading in zip(
            clauses, self._heads.read([each.text for _, each in clauses]), strict=True
        ):
            if reading.states >= LEAST_STATES:
                self._read[memory.pk].append(Sentence(memory, (clause.start, clause.end), clause.text, reading))
        return [sentence for memory in memories for sentence in self._read[memory.pk]]

    def changes(self, neighbours: Iterable[tuple[Memory, Memory]]) -> list[Found]:
        """Among these pairs of memories, in either order."""
        pairs = list(self._pairs(neighbours))
        chances = self._heads.changes([(old.reading, new.reading) for old, new in pairs])
        found, surest = [], dict[tuple[int, Span], Sentence]()
        for chance, (old, new) in sorted(zip(chances, pairs, strict=True), key=lambda each: -each[0]):
            # A sentence changes one thing, however often that was mentioned.
            changed = surest.setdefault((new.memory.pk, new.span), old)
            if chance >= UNSURE_FROM and changed.reading.is_about_the_same_as(old.reading):
                confidence = float(np.interp(chance, [UNSURE_FROM, SURE_FROM, 1], [0.2, 0.5, 1]))
                found.append(Found(old.memory, new.memory, confidence, old.span, new.span))
        return found

    def _pairs(self, neighbours: Iterable[tuple[Memory, Memory]]) -> Iterator[tuple[Sentence, Sentence]]:
        ordered = dict.fromkeys(
            tuple(sorted(pair, key=lambda each: (each.occurred_at, each.pk))) for pair in neighbours
        )
        own = [(old, new) for old, new in ordered if old.pk != new.pk and _is_about_one(old, new)]
        self.sentences_of([memory for pair in own for memory in pair])
        for earlier, later in own:
            for old, new in product(self._read[earlier.pk], self._read[later.pk]):
                if fold(old.text).rstrip(".。") not in fold(new.text):
                    yield old, new


@masking()
def _is_about_one(old: Memory, new: Memory) -> bool:
    """With no grammar to say whom a sentence is about, its speaker and its title must."""
    if not is_one_voice(old, new) or headings.stand_side_by_side(old, new):
        return False
    before, after = headings.names_of(old), headings.names_of(new)
    if before and after:
        return headings.are_one(before, after)
    return headings.are_in(before, new.content[:READ_CHARS]) and headings.are_in(after, old.content[:READ_CHARS])
