"""Finding a whole name in a text, whatever its case, accents and spacing, and blanking it out. Pure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import regex

from core.terms import SPACED, UNSPACED
from core.text import unaccent
from core.unicode import normalized

BLANK = "[erased]"
SHORTEST_NAME_CHARS = 2

_PART = regex.compile(rf"(?:{SPACED}+|{UNSPACED})", regex.V1)
_IS_UNSPACED = regex.compile(UNSPACED)
# As in prose and Markdown, or as in a slug, an address or an escaped string. A full stop and a space end a sentence.
_GAP = r"(?:[\s*>\u200b]{1,40}|[\p{Pd}_.+·・'’]{1,2}|%20|\\n)?"
_GRAPHEME = regex.compile(r"\X")
_SURNAME = regex.compile(r" \p{Lu}\p{Ll}")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Mentions:
    """Of one subject. An alias within one of the `namesakes`, as Marta is in Marta Klein, means somebody else."""

    def __init__(self, name: str, aliases: Iterable[str] = (), namesakes: Iterable[str] = ()) -> None:
        self.names = [each for each in (name, *aliases) if is_searchable(each)]
        first, *others = _parts(name) or [""]
        self._first_name = first if others else None
        skipped = f"{_any_of(namesakes)}(*SKIP)(*FAIL)"
        # The first alternative that fits is taken, so an alias that holds the name must come before it.
        longer = [alias for alias in self.names[1:] if len(alias) > len(name)]
        self._pattern = regex.compile(f"{_any_of([name, *longer])}|{skipped}|{_any_of(self.names[1:])}", regex.V1)
        openings = (" ".join(each.split()[:count]) for each in self.names for count in range(1, len(each.split())))
        self._cut_short = regex.compile(rf"{_any_of(openings)}(?=\.\.\.)", regex.V1)

    @property
    def clues(self) -> set[str]:
        """A text in plain ASCII names the subject only if it holds one of these, in some case."""
        longest = (max(_parts(spelling), key=len) for name in self.names for spelling in _spellings(name))
        return {part for part in longest if part.isascii()}

    def are_in(self, value: Any) -> bool:
        """Of a text, or of any key or value within JSON."""
        if isinstance(value, dict):
            return self.are_in([*value, *value.values()])
        if isinstance(value, list | tuple):
            return any(map(self.are_in, value))
        return isinstance(value, str | int) and any(self._spans(self._pattern, str(value)))

    def blank(self, text: str, stand_in: str = BLANK) -> str:
        """Also where a quotation ends within the name, as in "No answer from Marta…"."""
        for pattern in (self._pattern, self._cut_short):
            for start, end in reversed(list(self._spans(pattern, text))):
                text = text[:start] + stand_in + text[end:]
        return text

    def _spans(self, pattern: regex.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
        if not pattern.search(folded := _fold(text)):
            return
        places: Sequence[tuple[int, int]] = ()
        if not text.isascii():
            # Folding changes lengths, so each folded character notes where it came from.
            pieces = [(_fold(each[0]), each.span()) for each in _GRAPHEME.finditer(text)]
            folded, places = "".join(piece for piece, _ in pieces), [span for piece, span in pieces for _ in piece]
        for found in pattern.finditer(folded):
            start, end = (places[found.start()][0], places[found.end() - 1][1]) if places else found.span()
            if not (found[0] == self._first_name and _SURNAME.match(text, end)):
                yield start, end


def is_searchable(name: str) -> bool:
    return len("".join(_parts(name))) >= SHORTEST_NAME_CHARS


def with_texts_changed(value: Any, change: Callable[[str], str]) -> Any:
    """JSON with each text changed. Its keys are names of fields and stay, but for those that are sub-scopes' names."""
    if isinstance(value, dict):
        return {change(key) if "/" in key else key: with_texts_changed(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [with_texts_changed(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _fold(text: str) -> str:
    return unaccent(text).casefold()


def _parts(name: str) -> list[str]:
    return _PART.findall(_fold(name))


def _spellings(name: str) -> set[str]:
    return {name, normalized("NFC", name).lower().translate(_UMLAUTS)}


def _any_of(names: Iterable[str]) -> str:
    spellings = {spelling for name in names if is_searchable(name) for spelling in _spellings(name)}
    return f"(?:{'|'.join(map(_whole, sorted(spellings, key=lambda each: (-len(each), each)))) or '(*FAIL)'})"


def _whole(name: str) -> str:
    parts, (_, *gaps, _) = _parts(name), _PART.split(_fold(name))
    # The name's own punctuation, as in "J. Smith", may stand where it does in the name.
    joints = [rf"(?:{regex.escape(gap.strip())})?{_GAP}" if gap.strip() else _GAP for gap in gaps]
    body = "".join(regex.escape(part) + joint for part, joint in zip(parts, [*joints, ""], strict=True))
    # Unspaced scripts mark no word's end, and Korean writes its particles onto the name.
    before = "" if _IS_UNSPACED.match(parts[0]) else rf"(?:(?<!{SPACED})|(?<=\\n|%20))"
    # Don is not in "don't".
    after = "" if _IS_UNSPACED.match(parts[-1]) else rf"(?!{SPACED}|['’]t\b)"
    return before + body + after
