"""Stage 6: what decides between near ties: activation, priority and confidence. Pure.

Each is scaled by how well the memory matches, so none can lift a memory that does not.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from memories.activation import Fading, History, spreading
from memories.recall.signals import Pool, Values, match_of

# From one use eight years ago, to many uses in the last minutes with every cue present.
WEAKEST, STRONGEST = -4.0, 10.0


@dataclass(frozen=True)
class Activation:
    base_level: float
    spreading: float


def activations(
    pool: Pool,
    rows: Sequence[int],
    cues: Sequence[str],
    fans: Mapping[str, int],
    size: int,
    fading: Fading,
    now: datetime,
) -> dict[int, Activation]:
    """Of the candidates in these rows, by their ids.

    `fans` says how many of the `size` memories hold each cue. One that all hold spreads next to nothing.
    """
    spread = pool.held({cue: spreading([fans[cue]], len(cues), math.log(size + 1)) for cue in cues if cue in fans})
    return {
        each.id: Activation(fading.activation(History(each.occurred_at, each.uses, each.recent_uses), now), spread[row])
        for row in rows
        for each in [pool.candidates[row]]
    }


def in_mind(pool: Pool, own: Values, fans: Mapping[str, int], size: int) -> np.ndarray:
    """The spreading from working memory alone, relative to the most. In the total, the query's own cues drown it."""
    spread = pool.held({cue: spreading([fan], 1, math.log(size + 1)) for cue, fan in fans.items()})
    return match_of(own) * spread / (spread.max() or 1)


def by_ratings(pool: Pool, own: Values) -> Values:
    """Both are 0 at their defaults, and negative below them."""
    match = match_of(own)
    return {"priority": match * pool.column("priority") / 2, "confidence": match * (pool.column("confidence") - 0.9)}


def by_activation(pool: Pool, own: Values, levels: Mapping[int, Activation]) -> np.ndarray:
    found = (levels.get(each.id) for each in pool.candidates)
    total = np.array([level.base_level + level.spreading if level else WEAKEST for level in found])
    return match_of(own) * np.clip((total - WEAKEST) / (STRONGEST - WEAKEST), 0, 1)
