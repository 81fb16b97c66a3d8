"""Passages: cutting a memory into sentences or clauses, and putting those that answer a query first. Pure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from django.utils.functional import cached_property

from context.layout import count_tokens
from core.text import unaccent
from language import sentences
from language.inflection import find_forms, opening
from language.small_talk import is_pleasantry
from language.terms import Word

# A sentence that is longer is cut at its clauses, and a clause that is longer between its words.
PASSAGE_TOKENS = 60
# Up to here a memory is quoted whole. Its id and date would cost about as much as could be saved.
WHOLE_TOKENS = 75
# Of a longer one, this much is quoted at a time.
EXCERPT_TOKENS = 50
# What a passage is worth beside the query's words, where the best of those counts 1.
SPECIFIC_WORTH = 0.3
# Words further down the query's list, which is by rarity, count less.
WORTH_STEP = 0.12
MOST_STEMS = 24
# A passage is worth this share of the one before, which it carries on, and half as much of the one after.
NEIGHBOUR_SHARE = 0.45
REMEMBERED_CHARS = 8_000

_CLAUSE_END = re.compile(r"(?<=[,;:])\s+|\s+(?=[-–—] )|(?<=[，、；：])")
_WORD_END = re.compile(r"\s+|\S{24}(?=\S)|[^\s\x00-\u07ff]{4}")
_SPECIFIC = re.compile(r"\d|(?<=[a-z,] )[A-Z][a-z]")
_QUESTION = re.compile(r"[?？؟]\W{0,4}\Z")


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    tokens: int


class Matcher:
    """Finds a query's words in passages, by their stems."""

    def __init__(self, asked: Sequence[Word], by_rarity: Sequence[str]) -> None:
        places = {term: place for place, term in enumerate(by_rarity)}
        known = sorted(asked, key=lambda word: min(places.get(term, len(places)) for term in word.terms))
        # A stemmer turns a final y into i.
        stems = [word.typed.lower() if word.parts else word.term.removesuffix("i") or word.term for word in known]
        self.worth = {stem: 1 / (1 + WORTH_STEP * place) for place, stem in enumerate(stems[:MOST_STEMS])}
        self._stem_of = {
            form: stem for word, stem in zip(known, stems[:MOST_STEMS], strict=False) for form in word.forms
        }
        self._openings = set(map(opening, self._stem_of))
        # Scripts without spaces have no word boundaries, and their terms overlap.
        patterns = (rf"\b{re.escape(stem)}" if stem.isascii() else re.escape(stem) for stem in self.worth)
        self._pattern = re.compile(f"(?=({'|'.join(patterns)}))")

    def stems_in(self, text: str) -> set[str]:
        plain = unaccent(text).lower()
        found = set(self._pattern.findall(plain)) if self.worth else set()
        if any(each in plain for each in self._openings):
            found.update(self._stem_of[form] for form in self._stem_of.keys() & find_forms(text).counts.keys())
        return found

    def share_in(self, text: str) -> float:
        return len(self.stems_in(text)) / (len(self.worth) or 1)

    def worth_of(self, text: str) -> float:
        return sum(self.worth[stem] for stem in self.stems_in(text))


class SplitText:
    """Its passages, less any pleasantries unless it is wanted `whole`."""

    def __init__(self, text: str, *, whole: bool = False) -> None:
        self.text = text
        self.spans = (_remembered_split if len(text) <= REMEMBERED_CHARS else _split)(text, whole)

    def __getitem__(self, number: int) -> str:
        return self.text[self.spans[number].start : self.spans[number].end]

    @cached_property
    def is_short(self) -> bool:
        return sum(span.tokens for span in self.spans) <= WHOLE_TOKENS

    def is_glued(self, number: int) -> bool:
        """Whether it follows the passage before with no space, as in Chinese or within a long address."""
        start = self.spans[number].start
        return number > 0 and self.spans[number - 1].end == start and not self.text[start - 1].isspace()

    def within(self, start: int, end: int) -> list[int]:
        return [number for number, span in enumerate(self.spans) if span.start < end and start < span.end]

    def last_question(self) -> list[int]:
        """With the passage before it, which "that one" or "the first" may mean. Empty where it asks nothing."""
        ending = range(max(len(self.spans) - 3, 0), len(self.spans))
        if not (asking := [number for number in ending if _QUESTION.search(self[number])]):
            return []
        return list(range(len(self.spans))) if self.is_short else [*range(asking[-1] + 1)][-2:]

    def excerpts(
        self, matcher: Matcher, near: int | None = None, whole_tokens: int = WHOLE_TOKENS
    ) -> Iterator[tuple[list[int], bool]]:
        """The numbers of its passages, a few at a time and the best first, and whether these bear on the query.

        `near` is a place that is known to answer in other words.
        """
        if sum(span.tokens for span in self.spans) <= whole_tokens:
            yield list(range(len(self.spans))), True
            return
        worth = self._worth(matcher, near)
        best = max(range(len(worth)), key=worth.__getitem__)
        excerpt: list[int] = []
        for number in sorted(range(len(worth)), key=lambda number: (-worth[number], abs(number - best))):
            if excerpt and sum(self.spans[each].tokens for each in [*excerpt, number]) > EXCERPT_TOKENS:
                yield excerpt, worth[excerpt[0]] > 0
                excerpt = []
            excerpt.append(number)
        yield excerpt, worth[excerpt[0]] > 0

    def _worth(self, matcher: Matcher, near: int | None) -> list[float]:
        held = [matcher.stems_in(self[number]) for number in range(len(self.spans))]
        # A word that runs through the whole text says little about where to look.
        holders = Counter(stem for stems in held for stem in stems)
        own = [sum(matcher.worth[stem] * holders[stem] ** -0.3 for stem in stems) for stems in held]
        for number in self.within(near, near + 1) if near is not None else ():
            own[number] = max(own) + 1
        before, after = [0.0, *own], [*own[1:], 0.0]
        worth = [value + NEIGHBOUR_SHARE * (before[place] + after[place] / 2) for place, value in enumerate(own)]
        return [value * (1 + SPECIFIC_WORTH * is_specific(self[n])) for n, value in enumerate(worth)]


def is_specific(text: str) -> bool:
    """Whether it holds a number or a name."""
    return bool(_SPECIFIC.search(text))


def _split(text: str, whole: bool) -> Sequence[Span]:
    found = [span for start, end in sentences.spans(text) for span in _cut(text, start, end)]
    if whole or len(found) == 1:
        return found
    return [span for span in found if not _is_empty(text[span.start : span.end])] or found


# One conversation's contexts quote much the same memories.
_remembered_split = lru_cache(maxsize=1_000)(_split)


def _is_empty(passage: str) -> bool:
    return is_pleasantry(passage) and not re.match(r"\W*(?:yes|no)\b", passage, re.IGNORECASE)


def _cut(text: str, start: int, end: int, ends: Sequence[re.Pattern[str]] = (_CLAUSE_END, _WORD_END)) -> Iterator[Span]:
    if (tokens := count_tokens(text[start:end])) <= PASSAGE_TOKENS or not ends:
        yield Span(start, end, tokens)
        return
    cuts = [start, *(found.end() for found in ends[0].finditer(text, start, end)), end]
    parts = [part for first, last in pairwise(cuts) for part in _cut(text, first, last, ends[1:])]
    run = parts[0]
    for part in parts[1:]:
        if run.tokens + part.tokens > EXCERPT_TOKENS:
            yield run
            run = part
        else:
            run = Span(run.start, part.end, run.tokens + part.tokens)
    yield run
