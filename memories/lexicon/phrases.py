"""Phrase extraction: the words and short phrases of a text. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import regex

from core.text import digest
from language.masking import MASK
from language.terms import words

# One to a few terms, in order.
Phrase = tuple[str, ...]

LEARNED_WORDS = 3
# A person may link something longer, and a Chinese name is several pairs of characters.
ADDED_WORDS = 6

_CHUNK = regex.compile(r"(\W*+)(\S*[\w+#])?(\S*)")
# What the server writes around people's words in decisions, summaries and digests. Such labels always occur together.
_LABEL = regex.compile(
    r"^(?:(?:Decision|Context|Rationale|Trade-offs|Alternative|  Rejected):"
    r"|Summary of \d+ memories:|Digest of \d{4}-\d\d-\d\d|\d+× )",
    regex.MULTILINE,
)


def phrase_of(text: str) -> Phrase:
    return tuple(word.term for word in words(text))


def key_of(phrase: Phrase) -> str:
    return digest(*phrase)[:32]


def pair_key_of(one: Phrase, other: Phrase) -> str:
    return digest(*sorted([key_of(one), key_of(other)]))[:32]


def spans(terms: Sequence[str], longest: int) -> Iterator[Phrase]:
    for start in range(len(terms)):
        for end in range(start + 1, min(start + longest, len(terms)) + 1):
            yield tuple(terms[start:end])


@lru_cache(maxsize=1_000)
def phrases_in(text: str) -> Mapping[Phrase, str]:
    """Each with its first spelling. A phrase ends at punctuation and at a word such as "the"."""
    found: dict[Phrase, str] = {}
    for line in MASK.sub("\n", _LABEL.sub("", text)).splitlines():
        terms: Phrase = ()
        spellings: tuple[str, ...] = ()
        for chunk in line.split():
            for term, typed, joins in _read(chunk):
                kept = slice(1 - LEARNED_WORDS, None) if joins else slice(0)
                terms, spellings = ((*terms[kept], term), (*spellings[kept], typed)) if term else ((), ())
                for start in range(len(terms)):
                    found.setdefault(terms[start:], " ".join(spellings[start:]))
    return found


@lru_cache(maxsize=50_000)
def _read(chunk: str) -> tuple[tuple[str, str, bool], ...]:
    """Term, spelling and whether it goes on from the word before. An empty term ends a phrase."""
    end = ("", "", False)
    found, parts = list(words(chunk)), _CHUNK.fullmatch(chunk)
    if len(found) != 1 or not parts or not parts[2]:
        return (*((word.term, word.typed, False) for word in found), end)
    # The chunk still has the accents that `words` drops.
    word = (found[0].term, parts[2].removesuffix("'s").removesuffix("’s"), not parts[1])
    return (word, end) if parts[3] else (word,)
