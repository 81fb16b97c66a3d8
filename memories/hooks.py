"""Change hooks: telling what is derived from memories that they have changed, without this package knowing who derives
what.
"""

from collections.abc import Callable, Sequence

Listener = Callable[[Sequence[int]], object]

_listeners: list[Listener] = []


def listen(listener: Listener) -> None:
    """Call this from an app's `ready`. The listener runs inside the change's transaction, with the scope locked."""
    if listener not in _listeners:
        _listeners.append(listener)


def announce(memory_ids: Sequence[int]) -> None:
    """These memories have a new revision, or have been retired or brought back."""
    for listener in _listeners if memory_ids else ():
        listener(memory_ids)
