"""Where the candidates stand in their conversations: which turns are around each, and how much those count. Pure."""

from collections.abc import Sequence

import numpy as np

from memories.recall.context import Candidate

# Turns on either side that can count as context.
REACH = 5
# A turn this many terms away counts for 1/e. Going by terms lets a burst of short messages weigh as one long turn.
SPAN_TERMS = 30
# What follows a turn says less about it than what led up to it.
SHARE_OF_LATER = 0.7


class Windows:
    """Each array has a row for each step back and then for each step on, and a column for each candidate."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        count = len(candidates)
        row_of = {each.id: row for row, each in enumerate(candidates)}
        # A missing neighbour is an extra row, which has no length and no neighbours of its own.
        before = np.array([*(row_of.get(each.before, count) for each in candidates), count])
        after = np.array([*(row_of.get(each.after, count) for each in candidates), count])
        lengths = np.array([*(each.length for each in candidates), 0], dtype=float)
        voices = {each.voice: number for number, each in enumerate(candidates)}
        voice = np.array([*(voices[each.voice] for each in candidates), -1])

        back, on = _walk(before), _walk(after)
        self._rows = np.concatenate([back[1:], on[1:]])
        nearness = [np.exp(-_distances(lengths[path]) / SPAN_TERMS) for path in (back, on)]
        self._shares = np.concatenate([nearness[0], SHARE_OF_LATER * nearness[1]]) * (self._rows < count)
        # How many turns each window holds, each by its share.
        self.sizes = 1 + self._shares.sum(axis=0)
        self.alone = (self._rows == count).all(axis=0)
        # The turn before, and all that the other side said last, however many messages either side has sent since.
        changes = np.cumsum(voice[back[1:]] != voice[back[:-1]], axis=0)
        self._replied_to = (changes == 1) | (np.arange(REACH) == 0)[:, None]

    def summed(self, values: np.ndarray) -> np.ndarray:
        """Each candidate's value or row of values, plus its share of those around it."""
        return values + np.einsum("sc,sc...->c...", self._shares, self._around(values))

    def best_replied_to(self, values: np.ndarray) -> np.ndarray:
        return (self._around(values)[:REACH] * self._replied_to).max(axis=0)

    def _around(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, np.zeros_like(values[:1])])[self._rows]


def _walk(neighbour: np.ndarray) -> np.ndarray:
    """The candidates themselves, and then where each step leads from them."""
    path = [np.arange(len(neighbour) - 1)]
    for _ in range(REACH):
        path.append(neighbour[path[-1]])
    return np.array(path)


def _distances(lengths: np.ndarray) -> np.ndarray:
    """In terms, from the middle of the first turn of a path to the middle of each later one."""
    return np.cumsum((lengths[:-1] + lengths[1:]) / 2, axis=0)
