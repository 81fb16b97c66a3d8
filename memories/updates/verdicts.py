"""A hook for the facts app: asking which statements a person has decided against, without importing the facts app."""

from collections.abc import Callable, Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    """On one statement of a memory as it stands."""

    memory_id: int
    # Otherwise it held, until a person accepted another value in its place.
    is_rejected: bool
    # The statement's sentence in the masked content, or all of that where it cannot be told.
    span: tuple[int, int]
    # The value that holds instead, if any, and the memories that are known to state it. They are of the same scope.
    choice: str
    choice_ids: list[int]


Provider = Callable[[Collection[int]], list[Verdict]]

_registered: list[Provider] = []


def register(provider: Provider) -> None:
    """Call this from the app's `ready`."""
    _registered[:] = [provider]


def verdicts(memory_ids: Collection[int]) -> list[Verdict]:
    return _registered[0](memory_ids) if memory_ids else []
