"""Tokenization: the words and marks of each sentence, with contractions spelled out."""

import re
from collections.abc import Iterator

from facts.extraction.local.words import words
from language.masking import MASK
from language.sentences import ABBREVIATIONS, split

Tokens = list[str]

MOST_CHARS = 200_000
MOST_TOKENS = 90
MOST_TOKEN_CHARS = 1_000

_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)]) +")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "—": " - ", "`": ""})
# A secret's mask is one token, in which characters for private use stand for its brackets and spaces.
_JOINED = str.maketrans("[ ]", "\ue000\ue001\ue002")
_PARTED = str.maketrans("\ue000\ue001\ue002", "[ ]")
_SPELLED = {"can't": "can not", "cannot": "can not", "cant": "can not", "won't": "will not", "im": "I am"}
_SPELLED |= {"ive": "I have", "i": "I", "it's": "it is", "let's": "let us", "fav": "favorite", "fave": "favorite"}
_SPELLED |= {f"{verb}nt": f"{verb} not" for verb in ("do", "does", "did", "is", "are", "was", "has", "have")}
_ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'s": "'s"}
_AFTER_IS = words("a an the allergic from based in on at not now called named married written hosted owned also")
_NEVER_OWNERS = words("he she that there here what who where how")


def sentences(text: str) -> Iterator[Tokens]:
    """Code blocks, quoted lines and sentences too long to be plain statements are left out."""
    fenced = False
    for line in MASK.sub(_as_one_word, text[:MOST_CHARS]).splitlines():
        line = line.strip()
        if line.count("```") % 2:
            fenced = not fenced
        elif not fenced and not line.startswith(">"):
            for sentence in split(_BULLET.sub("", line.replace("**", "").translate(_PLAIN))):
                pieces = sentence.split()
                if len(pieces) <= MOST_TOKENS and max(map(len, pieces)) <= MOST_TOKEN_CHARS:
                    yield _tokens(pieces)


def _as_one_word(mask: re.Match[str]) -> str:
    return mask[0].translate(_JOINED)


def _tokens(pieces: list[str]) -> Tokens:
    tokens: Tokens = []
    for piece in pieces:
        opened = piece.lstrip("\"'([")
        core = opened if opened.lower() in ABBREVIATIONS else opened.rstrip(".,;:!?…\"')]")
        closing = opened[len(core) :]
        tokens += [mark for mark in piece[: len(piece) - len(opened)] if mark != "'"][:2]
        tokens += _spelled_out(core)
        if closing == "'" and core.endswith("s") and piece == opened:
            tokens.append("'s")
        tokens += dict.fromkeys(closing.replace("'", ""))
    for at, token in enumerate(tokens[1:-1], 1):
        if token == "'s":
            if tokens[at + 1] in ("got", "been", "moved"):
                tokens[at] = "has"
            elif (
                tokens[at + 1] in _AFTER_IS
                or tokens[at - 1].lower() in _NEVER_OWNERS
                or tokens[at - 1].lower() in ("name", "birthday", "number", "email", "address")
            ):
                tokens[at] = "is"
    return tokens


def _spelled_out(word: str) -> Tokens:
    low = word.lower()
    if low in _SPELLED:
        return _SPELLED[low].split()
    for ending, full in _ENDINGS.items():
        if low.endswith(ending) and len(low) > len(ending):
            return [*_spelled_out(word[: -len(ending)][:80].replace("'s", "")), full] if low.count("'") < 3 else [word]
    return [word] if word else []


def lowered(tokens: Tokens) -> str:
    """For matching patterns. It ends in a space, so each token in a match is one space."""
    return "".join(f"{token.lower()} " for token in tokens)


def written(tokens: Tokens) -> str:
    text = re.sub(r" ('s\b|[,;:)](?= |$))|(?<=\() ", r"\1", " ".join(token for token in tokens if token != '"'))
    return text.translate(_PARTED)
