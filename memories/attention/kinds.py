"""Fingerprints: telling kinds of text apart, without keeping their words.

Numbers, ids, addresses and paths are masked at sight, and what is left is the kind. Names cannot be told from words at
sight, so they are learned: kinds that differ in one place form a family, and once a family has had many members, that
place is a variable. Unlike a tree of templates, this needs only hashes and counts.
"""

import re
from dataclasses import dataclass

from core.text import digest, fold
from memories.attention.classifier import TextType

MASK = "*"
TEMPLATE_CHARS = 20_000
# Each place costs a row for every new kind.
LEARNED_PLACES = 24
# With fewer words around it, the place that differs is the message itself.
FEWEST_FIXED_WORDS = 3

_VARIABLE = re.compile(
    r"""
    \b[a-z][a-z0-9+]{1,9}://\S+
    | (?<![\w.+-])[\w.+-]{1,64}@[\w.-]+
    | (?<![\w.~])(?:[a-z]:|~|\.{1,2})?[/\\][\w.$~-][^\s,;:'"()\[\]]*
    | (?<![\w.-])[\w.-]{1,64}(?:/[\w.-]+){2,}
    | (?<![\w.-])[\w.-]{1,200}\.(?:com|net|org|edu|gov|io|local|lan|internal|example|uk|de|cn|jp|fr|ru|br)(?![\w.])
    | \b[0-9a-f]{1,12}(?:[:-][0-9a-f]{2,12}){3,}\b
    | \b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b(?=,?\ (?:\w{3}\ )?\d)
    | (?<![a-z\d])\d{1,20}\ ?(?:[kmgt]i?b|b|bytes?|[mun]?s|secs?|seconds?|minutes?|[ap]m)\b
    """,
    re.X,
)
_PIECE = re.compile(r"[^\W_]+|[*=]")
_HEX = re.compile(r"(?:0x)?[0-9a-f]+")
_DIGITS = re.compile(r"\d+")
_NAMED_AFTER = frozenset({"user", "username", "host", "hostname", "rhost", "account", "tenant", "customer"})
_OFTEN_NAMED_AFTER = _NAMED_AFTER | {"=", "for", "from", "on", "by", "at", "node", "server", "client", "table", "file"}


@dataclass(frozen=True)
class Kind:
    key: str
    # Of this very text, numbers and all.
    wording: str
    # The family in which only what follows "user", "host" and the like differs.
    named: str | None
    families: tuple[str, ...]

    @property
    def family_keys(self) -> list[str]:
        return [*self.families, *([self.named] if self.named else [])]

    @property
    def keys(self) -> list[str]:
        return [self.key, self.wording, *self.family_keys]


def template(text: str) -> list[str]:
    pieces: list[str] = []
    for piece in map(_masked, _PIECE.findall(_VARIABLE.sub(f" {MASK} ", fold(text[:TEMPLATE_CHARS])))):
        # A list of three addresses is the same kind as a list of two.
        if piece != MASK or pieces[-1:] != [MASK]:
            pieces.append(piece)
    return pieces


def kind_of(text: str, sort: TextType) -> Kind:
    pieces = template(text)

    def family(places: list[int]) -> str | None:
        rest = ["?" if place in places else piece for place, piece in enumerate(pieces)]
        fixed = sum(piece not in ("?", "=", MASK) for piece in rest)
        return _key("family", sort, *rest) if places and fixed >= FEWEST_FIXED_WORDS else None

    words = [place for place, piece in enumerate(pieces) if piece not in ("=", MASK)][:LEARNED_PLACES]
    named = [place for place in words if _word_before(pieces, place) in _NAMED_AFTER]
    maybe_named = [place for place in words if place and pieces[place - 1] in _OFTEN_NAMED_AFTER]
    name_key = family(named)
    families = {family(places) for places in [maybe_named, *([place] for place in words)]}
    others = tuple(sorted(key for key in families if key and key != name_key))
    return Kind(_key("kind", sort, *pieces), _key("wording", fold(text)), name_key, others)


def _word_before(pieces: list[str], place: int) -> str:
    return next((piece for piece in reversed(pieces[max(place - 2, 0) : place]) if piece != "="), "")


def _masked(piece: str) -> str:
    numbers = len(_DIGITS.findall(piece))
    if _HEX.fullmatch(piece) and (numbers or len(piece) >= 8):
        return MASK
    if numbers > 1 or (numbers and len(piece) > 5 and piece.isascii() and not piece[-1].isdigit()):
        # Unspaced scripts run words and numbers together, and there the words are the message.
        return MASK if piece.isascii() else _DIGITS.sub("#", piece)
    return _DIGITS.sub("#", piece)


def _key(*parts: str) -> str:
    return digest(*parts)[:32]
