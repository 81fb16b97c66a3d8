"""Round-robin scheduling of a backlog, so that a team with much to do keeps no other waiting."""

import time
from collections import deque
from collections.abc import Callable, Iterable


class Turns:
    """Make one for each backlog. It remembers whose turn it was, so the next slice in this process goes on there."""

    def __init__(self) -> None:
        self._last = 0

    def take(self, team_ids: Iterable[int], step: Callable[[int], bool], deadline: float) -> bool:
        """`step` does a little for one team, and says whether it has more. Whether the deadline cut the work short."""
        waiting = deque(sorted(set(team_ids), key=lambda team_id: (team_id <= self._last, team_id)))
        while waiting:
            self._last = team_id = waiting.popleft()
            if step(team_id):
                waiting.append(team_id)
            if time.monotonic() > deadline:
                break
        return bool(waiting)
