"""A hook for the facts app: asking what would become of the facts if some memories were forgotten, without importing
the facts app.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class FactChange:
    """A value that would be withdrawn. It holds an id and no words, so that a receipt may keep it."""

    assertion: str
    # Otherwise it is a past value, which would leave the fact's history.
    current: bool


class Facts(Protocol):
    def needed(self, going: Collection[int], *, may_lapse: bool) -> set[int]:
        """Those of the memories without which an outdated value would hold, or, unless it may, a fact would lapse."""

    def changes(self, going: Collection[int]) -> list[FactChange]: ...

    def describe(self, scope_id: int, changes: Sequence[FactChange]) -> list[dict[str, Any]]:
        """`entity`, `key`, `value` and `current` of each that has not been erased since."""


_registered: list[Facts] = []


def register(provider: Facts) -> None:
    """Call this from the app's `ready`."""
    _registered[:] = [provider]


def facts() -> Facts:
    return _registered[0]
