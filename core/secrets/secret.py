"""What is found, and the kinds that a mask can name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Secret:
    """`text[start:end]` is the secret alone, without its name or quotes."""

    kind: str
    start: int
    end: int
