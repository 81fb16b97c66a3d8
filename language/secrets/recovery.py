"""Recovery and backup codes, and the seed phrases of wallets."""

import re
import string
from collections.abc import Iterator
from functools import cache

from mnemonic import Mnemonic

from language.secrets import values
from language.secrets.secret import BLANK, RECOVERY_CODE, SEED_PHRASE, Cue, Secret, Source

# BIP 39 allows these numbers of words.
SEED_LENGTHS = (24, 21, 18, 15, 12)

CODES_NAME = Cue(
    "recovery backup back-up scratch emergency 2fa mfa wiederherstellungs récupération recuperación 恢复",
    r"(?:recovery|back-?up|scratch|emergency|2fa|mfa)[ _-]?(?:verification |access )?codes?(?![a-z])"
    r"|recovery[ _-]?keys?(?![a-z])|wiederherstellungs(?:codes?|schlüssel)"
    r"|(?<= de )(?:récupération|recuperación)|恢复[码代]码?",
)
_LEAD = re.compile(
    rf"[^\n{BLANK}]{{0,80}}?(?:[:=：\n是]|\b(?:is|are|was|were|sind|ist|lautet|est|sont|es|son)\b| [-–—] )|[ (]"
)
_BETWEEN = r"(?:[\s,;|\"'`*•\[\]:/-]|\\n|\b(?:and|or)\b|\d{1,2}[.)](?!\d)){0,40}+"
_CODE = re.compile(
    rf"{_BETWEEN}(\d{{4,5}}(?: \d{{4,5}}){{1,7}}(?![\w-])|[A-Z0-9]{{4}}(?: [A-Z0-9]{{4}}){{2,7}}\b"
    r"|[A-Za-z0-9]{3,8}(?:-[A-Za-z0-9]{3,8}){1,11}(?![\w-])|[A-Za-z0-9]{6,64}(?![\w-]))"
)
_LETTERS = bytes(byte if chr(byte) in string.ascii_lowercase else ord(" ") for byte in range(256))
_IN_CODE = re.compile(r"[=_({<]")
_SEED_NAME = re.compile(r"seed|mnemonic|wallet|phrase|recovery|metamask|ledger|trezor")


def find_recovery_codes(source: Source) -> Iterator[Secret]:
    """A list of codes is one secret."""
    done = 0
    for name in sorted(CODES_NAME.find(source.lower), key=re.Match.start):
        place = name.end()
        starts = [place]
        while len(starts) < 4 and (lead := _LEAD.match(source.lower, starts[-1])):
            starts.append(lead.end())
        for start in starts if place >= done else ():
            if codes := list(_codes(source.text, start)):
                done = codes[-1].end(1)
                yield Secret(RECOVERY_CODE, codes[0].start(1), done)
                break


def _codes(text: str, place: int) -> Iterator[re.Match[str]]:
    length = 0
    while found := _CODE.match(text, place):
        code = found[1]
        has_digit, has_parts = any(map(str.isdigit, code)), "-" in code
        is_even = has_parts and len({len(part) for part in code.split("-")}) == 1 and len(code) > 8
        is_unreadable = is_even and (code.isupper() or len(code) == length or re.search(r"[^aeiouy-]{4}", code))
        if values.is_talk(code) or values.is_placeholder(code) or not (has_digit or is_unreadable):
            return
        length, place = len(code), found.end()
        yield found


def find_seed_phrases(source: Source) -> Iterator[Secret]:
    """Twelve or more words of the English BIP 39 list in a row, with a right checksum or a name such as "seed"."""
    letters = source.ascii.translate(_LETTERS)
    listed = bytes(map(_seed_words().__contains__, letters.split()))
    if b"\1" * min(SEED_LENGTHS) not in listed:
        return
    spans = [word.span() for word in re.finditer(rb"[a-z]+", letters)]
    for run in re.finditer(b"\1{%d,}" % min(SEED_LENGTHS), listed):
        places = spans[run.start() : run.end()]
        named = [n for n, place in enumerate(places[:-12][:4], 1) if _SEED_NAME.fullmatch(source.lower, *place)]
        places = places[max(named, default=0) :]
        said = [source.lower[start:end] for start, end in places]
        if _IN_CODE.search(source.lower, places[0][0], places[-1][1]):
            continue
        if phrase := _checked(said):
            yield Secret(SEED_PHRASE, places[phrase.start][0], places[phrase.stop - 1][1])
        elif len(set(said)) > len(said) // 2 and _SEED_NAME.search(
            source.lower, max(places[0][0] - 60, 0), places[1][1]
        ):
            yield Secret(SEED_PHRASE, places[0][0], places[-1][1])


def _checked(said: list[str]) -> range | None:
    """The run may take in a few words of the sentence around it. Every reading with a right checksum is covered."""
    readings = [
        range(start, start + length)
        for length in SEED_LENGTHS
        if 0 <= len(said) - length <= 4
        for start in range(len(said) - length + 1)
        if Mnemonic("english", _word_list()).check(" ".join(said[start : start + length]))
    ]
    return range(min(one.start for one in readings), max(one.stop for one in readings)) if readings else None


@cache
def _word_list() -> list[str]:
    return Mnemonic("english").wordlist


@cache
def _seed_words() -> frozenset[bytes]:
    return frozenset(word.encode() for word in _word_list())
