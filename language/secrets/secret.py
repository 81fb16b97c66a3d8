"""Data classes of secret detection: a match, its kinds, and the text as the detectors read it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

PRIVATE_KEY = "private key"
API_KEY = "API key"
TOKEN = "token"
PASSWORD = "password"
PIN = "PIN"
CARD_NUMBER = "card number"
CARD_CODE = "card security code"
CARD_EXPIRY = "card expiry"
RECOVERY_CODE = "recovery code"
SEED_PHRASE = "seed phrase"
KINDS = (PRIVATE_KEY, API_KEY, TOKEN, PASSWORD, PIN, CARD_NUMBER, CARD_CODE, CARD_EXPIRY, RECOVERY_CODE, SEED_PHRASE)

# Stands for each character of an earlier mask, whose words would otherwise read as the name of a secret.
BLANK = "█"
_MASK = re.compile(rf"\[(?:secret|removed): (?:{'|'.join(KINDS)})\]", re.IGNORECASE)


@dataclass(frozen=True)
class Secret:
    """`text[start:end]` is the secret alone, without its name or quotes."""

    kind: str
    start: int
    end: int


class Source:
    """Three forms of one text, with the same offsets."""

    def __init__(self, text: str) -> None:
        self.text = _MASK.sub(lambda mask: BLANK * len(mask[0]), text)
        # The one letter that grows longer in lower case.
        self.lower = self.text.replace("İ", "I").lower()
        self.ascii = self.lower.encode("ascii", "replace")


class Cue:
    """A pattern that opens with one of a few literal stems, which are far quicker to look for than the pattern."""

    def __init__(self, stems: str, pattern: str) -> None:
        self.stems, self.pattern = stems.split(), pattern
        self._ascii_stems = [stem for stem in self.stems if stem.isascii()]

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def find(self, lower: str) -> Iterator[re.Match[str]]:
        for stem in self._ascii_stems if lower.isascii() else self.stems:
            place = lower.find(stem)
            while place >= 0:
                if found := self._compiled.match(lower, place):
                    yield found
                place = lower.find(stem, place + 1)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
