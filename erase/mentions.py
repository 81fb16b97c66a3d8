"""Name matching: finding a whole name in a text, whatever its case, accents and spacing, and blanking it out. Pure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import unquote

import regex

from core.text import normalized, unaccent
from language.terms import SPACED, UNSPACED

BLANK = "[erased]"
SHORTEST_NAME_CHARS = 2

_PART = regex.compile(rf"(?:{SPACED}+|{UNSPACED})", regex.V1)
_IS_UNSPACED = regex.compile(UNSPACED)
# As in prose and Markdown, or as in a slug, an address or an escaped string. A full stop and a space end a sentence.
_GAP = r"(?:[\s*>\u200b]{1,40}|[\p{Pd}_.+·・'’]{1,2}|\\n)?"
# Middle initials. Without a full stop, a letter that is a word somewhere, as in "Marta y Zorblatt", is none.
_INITIALS = rf"(?:(?<!{SPACED})(?:\p{{Ll}}(?:\.[\s_+-]{{0,3}}|[_+-])|[b-df-hj-np-tx]\s)){{0,3}}"
# One character of UTF-8, percent-encoded once or more.
_ESCAPE = r"(?i:%(?:25)*(?:[0-7][0-9a-f]|[c-f][0-9a-f](?:%(?:25)*[89ab][0-9a-f]){1,3}))"
_ESCAPED = regex.compile(_ESCAPE)
_GRAPHEME = regex.compile(rf"{_ESCAPE}(?i:%cc%[89ab][0-9a-f])*|\X")
_SURNAME = regex.compile(r" \p{Lu}\p{Ll}")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Mentions:
    """Of one subject. An alias within one of the `namesakes`, as Marta is in Marta Klein, means somebody else."""

    def __init__(self, name: str, aliases: Iterable[str] = (), namesakes: Sequence[str] = ()) -> None:
        self.names = [each for each in (name, *aliases) if is_searchable(each)]
        first, *others = _parts(name) or [""]
        self._first_name = first if others else None
        skipped = f"{_any_of(namesakes)}(*SKIP)(*FAIL)"
        # The first alternative that fits is taken, so an alias that holds the name must come before it.
        longer = [alias for alias in self.names[1:] if len(alias) > len(name)]
        self._pattern = regex.compile(f"{_any_of([name, *longer])}|{skipped}|{_any_of(self.names[1:])}", regex.V1)
        inverted = "|".join(form for each in self.names for form in _surname_first(each))
        # "Marta Zorblatt, Marta Zorblatt" is the name twice, and not inverted in the middle.
        self._inverted = regex.compile(f"{_any_of([name, *namesakes])}(*SKIP)(*FAIL)|{inverted or '(*FAIL)'}", regex.V1)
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
        patterns = (self._pattern, self._inverted)
        return isinstance(value, str | int) and any(any(self._spans(each, str(value))) for each in patterns)

    def blank(self, text: str, stand_in: str = BLANK) -> str:
        """Also where a quotation ends within the name, as in "No answer from Marta…"."""
        for pattern in (self._inverted, self._pattern, self._cut_short):
            for start, end in reversed(list(self._spans(pattern, text))):
                text = text[:start] + stand_in + text[end:]
        return text

    def _spans(self, pattern: regex.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
        if not pattern.search(folded := _fold(text)):
            return
        places: Sequence[tuple[int, int]] = ()
        if not text.isascii() or "%" in text:
            # Folding changes lengths, so each folded character notes where it came from.
            pieces = [(_fold(each[0]), each.span()) for each in _GRAPHEME.finditer(text)]
            folded, places = "".join(piece for piece, _ in pieces), [span for piece, span in pieces for _ in piece]
        for found in pattern.finditer(folded):
            start, end = (places[found.start()][0], places[found.end() - 1][1]) if places else found.span()
            # A first name before another surname is somebody else's, also in "Hans Zorblatt, Marta Klein".
            ends_in_first_name = found[0] == self._first_name or pattern is self._inverted
            if not (ends_in_first_name and _SURNAME.match(text, end)):
                yield start, end


def is_searchable(name: str) -> bool:
    return len("".join(_parts(name))) >= SHORTEST_NAME_CHARS


def words_of(name: str) -> list[str]:
    """Those that could stand for the subject alone, as a surname does."""
    return list(dict.fromkeys(word for word in name.replace(",", " ").split() if is_searchable(word)))


def with_texts_changed(value: Any, change: Callable[[str], str]) -> Any:
    """JSON with each text changed. Its keys are names of fields and stay, but for those that are sub-scopes' names."""
    if isinstance(value, dict):
        return {change(key) if "/" in key else key: with_texts_changed(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [with_texts_changed(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _fold(text: str) -> str:
    if "%" in text:
        text = _ESCAPED.sub(lambda found: unquote(regex.sub("%(?:25)+(?=..)", "%", found[0])), text)
    return unaccent(text).casefold()


def _parts(name: str) -> list[str]:
    return _PART.findall(_fold(name))


def _spellings(name: str) -> set[str]:
    return {name, normalized("NFC", name).lower().translate(_UMLAUTS)}


def _any_of(names: Iterable[str]) -> str:
    spellings = {spelling for name in names if is_searchable(name) for spelling in _spellings(name)}
    return f"(?:{'|'.join(map(_whole, sorted(spellings, key=lambda each: (-len(each), each)))) or '(*FAIL)'})"


def _surname_first(name: str) -> Iterator[str]:
    """As in a register. The surname may begin at any word."""
    for words in sorted(spelling.split() for spelling in _spellings(name)):
        for place in range(1, len(words)):
            given, surname = " ".join(words[:place]), " ".join(words[place:])
            if _parts(given) and _parts(surname):
                yield rf"{_whole(surname)},{_GAP}{_whole(given)}"


def _whole(name: str) -> str:
    parts, (_, *gaps, _) = _parts(name), _PART.split(_fold(name))
    # The name's own punctuation, as in "J. Smith", may stand where it does in the name.
    joints = [rf"(?:{regex.escape(gap.strip())})?{_GAP}" if gap.strip() else _GAP for gap in gaps]
    if all(map(is_searchable, name.split())):
        joints = [joint + _INITIALS if gap.isspace() else joint for gap, joint in zip(gaps, joints, strict=True)]
    body = "".join(regex.escape(part) + joint for part, joint in zip(parts, [*joints, ""], strict=True))
    # Unspaced scripts mark no word's end, and Korean writes its particles onto the name.
    before = "" if _IS_UNSPACED.match(parts[0]) else rf"(?:(?<!{SPACED})|(?<=\\n))"
    # Don is not in "don't".
    after = "" if _IS_UNSPACED.match(parts[-1]) else rf"(?!{SPACED}|['’]t\b)"
    return before + body + after
