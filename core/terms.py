"""Splitting text into the terms that keyword search stores and looks up. No character is search syntax."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import regex
import Stemmer

from core.english import BASE_FORMS, STOP_WORDS
from core.text import unaccent

# Longer terms are cut, so that any text fits an index row.
TERM_CHARS = 64
# A hash or base64 would fall into dozens of meaningless pieces.
MOST_PIECES = 6

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
SPACED = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
_TOKEN = regex.compile(
    rf"(?P<unspaced>{UNSPACED}++)"
    rf"|(?P<spaced>{SPACED}++(?:(?:['’]|[-_./:\\@]{{1,3}}){SPACED}++)*+(?:(?:\+\+|\#)(?!{SPACED}))?)"
    r"|(?P<emoji>\p{Emoji_Presentation})",
    regex.V1,
)
_HAN = regex.compile(r"\p{Han}")
_NEGATED_AUXILIARY = regex.compile(r"\p{L}{2,6}n['’]t", regex.I)
_CLITIC = regex.compile(r"['’](?:s|m|d|re|ve|ll)$|['’]", regex.I)
_PATH_SEPARATORS = regex.compile(r"[/:\\@]+")
_WORD_SEPARATORS = regex.compile(r"[-_.]+")
# deploy-api, deploy_api and deployApi are one name, but 10-1 and 101 are not one number.
_OPTIONAL_JOINERS = regex.compile(r"(?<!\d)[-_]+|[-_]+(?!\d)")
_CASE_OR_DIGIT_CHANGE = regex.compile(
    r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})", regex.V1
)
_IDENTIFIER = regex.compile(r"\d.*\d.*\d|\p{L}.*\d|\w[_./\\@]\w\w|\p{Ll}\p{Lu}")

# A Snowball stemmer keeps state, so threads cannot share one.
_thread = threading.local()


@dataclass(frozen=True)
class Word:
    """One word as typed, with its own term and the terms of its parts (`run.sh` holds `run` and `sh`)."""

    typed: str
    term: str
    parts: tuple[str, ...] = ()

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.term, *self.parts)

    @property
    def is_identifier(self) -> bool:
        """A ticket number, address, path or name from code: only an exact match will do."""
        return bool(_IDENTIFIER.search(self.typed[:TERM_CHARS]))


def words(text: str) -> Iterator[Word]:
    """The content words of a text, in order."""
    for token in _TOKEN.finditer(unaccent(text)):
        if token["unspaced"]:
            yield from _character_pairs(token[0])
        elif word := (_spaced_word if len(token[0]) <= TERM_CHARS else _spaced_word.__wrapped__)(token[0]):
            yield word


def count_terms(text: str) -> Counter[str]:
    return Counter(term for word in words(text) for term in word.terms)


def _character_pairs(run: str) -> Iterator[Word]:
    """Scripts without spaces are indexed as overlapping pairs, and Han also singly, as one sign can be a word."""
    for start in range(len(run)):
        pair = run[start : start + 2]
        single = (run[start],) if _HAN.match(run[start]) else ()
        if len(pair) == 2:
            yield Word(pair, pair, single)
        elif single or start == 0:
            yield Word(pair, pair)


@lru_cache(maxsize=50_000)
def _spaced_word(typed: str) -> Word | None:
    if _NEGATED_AUXILIARY.fullmatch(typed):
        return None
    bare = _CLITIC.sub("", typed)
    if not (term := _term(bare)):
        return None
    parts = dict.fromkeys(map(_term, _parts(bare)))
    return Word(typed, term, tuple(part for part in parts if part and part != term))


def _parts(token: str) -> Iterator[str]:
    for segment in _PATH_SEPARATORS.split(token):
        yield segment
        for piece in _WORD_SEPARATORS.split(segment):
            yield piece
            if len(pieces := _CASE_OR_DIGIT_CHANGE.split(piece)) <= MOST_PIECES:
                yield from (part for part in pieces if len(part) > 1 or part.isdigit())


def _term(token: str) -> str:
    folded = _OPTIONAL_JOINERS.sub("", token).casefold()[:TERM_CHARS]
    if folded in STOP_WORDS:
        return ""
    if not (folded.isascii() and folded.isalpha()):
        return folded
    return stems([folded])[0]


def stems(spellings: Iterable[str]) -> list[str]:
    """The terms of plain English words in lower case."""
    if not hasattr(_thread, "stemmer"):
        # Without its own cache, which is slower than stemming again.
        _thread.stemmer = Stemmer.Stemmer("english", 0)
    return _thread.stemmer.stemWords([BASE_FORMS.get(each, each) for each in spellings])
