"""Cooperative scheduling: long work in a request gives way to other teams' reads. web/admission.py hands out the turns.

Threads share the interpreter and a few cores, so holding a thread of its own does not make a read quick.
Outside a request's turn, as in the worker, `is_shared` is false and `give_way` does nothing.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")

# A team that was heard from this lately is likely to ask again.
COMPANY_SECONDS = 2.0
# A read or a single write that is older is probably waiting for something, and not using a core.
BRIEF_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 0.1
# Work for each second of pause, so that long work keeps a quarter of its time beside reads that never stop.
WORK_PER_PAUSE = 1 / 3


@dataclass(eq=False)
class Turn:
    # None for a caller of no known team, to whom nobody gives way.
    team: int | None
    is_read: bool
    began_at: float = field(default_factory=time.monotonic)
    works_until: float = 0.0

    @property
    def is_young(self) -> bool:
        return time.monotonic() - self.began_at < BRIEF_SECONDS


class Activity:
    """Which teams are using this process. Any thread may ask."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._reads: set[Turn] = set()
        # The last two teams and when: of any team, one of these is the latest other.
        self._latest: tuple[tuple[int, float], ...] = ()

    def hear_from(self, team: int | None) -> None:
        if team is not None:
            self._latest = ((team, time.monotonic()), *(each for each in self._latest if each[0] != team))[:2]

    def has_company(self, team: int | None) -> bool:
        since = time.monotonic() - COMPANY_SECONDS
        return any(other != team and at > since for other, at in self._latest)

    @contextmanager
    def during(self, turn: Turn) -> Iterator[None]:
        token = _current.set((self, turn))
        if turn.is_read and turn.team is not None:
            with self._changed:
                self._reads.add(turn)
        try:
            yield
        finally:
            _current.reset(token)
            self.hear_from(turn.team)
            with self._changed:
                self._reads.discard(turn)
                self._changed.notify_all()

    def pause(self, turn: Turn) -> None:
        if not self._reads or (began := time.monotonic()) < turn.works_until:
            return
        with self._changed:
            self._changed.wait_for(
                lambda: not any(read.team != turn.team and read.is_young for read in self._reads), LONGEST_PAUSE_SECONDS
            )
        now = time.monotonic()
        turn.works_until = now + (now - began) * WORK_PER_PAUSE


_current: ContextVar[tuple[Activity, Turn] | None] = ContextVar("turn", default=None)


def is_shared() -> bool:
    """Whether this request is no read, and should leave a core to other teams."""
    held = _current.get()
    return held is not None and not held[1].is_read and held[0].has_company(held[1].team)


def give_way() -> None:
    """Call this between the steps of long work. It pauses briefly while another team's read is under way."""
    if (held := _current.get()) and not held[1].is_read:
        held[0].pause(held[1])


def giving_way(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        give_way()
        yield item
