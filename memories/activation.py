"""ACT-R activation: how available a memory is, given when it was used and what is on the agent's mind. Pure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

# Uses whose times are kept. The older ones are taken as evenly spread.
KEPT_USES = 10
# Ages are in days. A use this very moment, or in the future, would otherwise be infinitely strong.
YOUNGEST_DAYS = 1 / (24 * 60)
# How long an unused memory lasts, relative to an ordinary one: by importance from 1 to 10, and by priority.
# With 90 days for the ordinary one, importance 1 lasts a month and importance 8 thirteen.
LIFETIME_BY_IMPORTANCE = (1 / 3, 0.38, 0.5, 0.7, 1.0, 1.6, 2.6, 4.4, 6.5, 10.0)
LIFETIME_BY_PRIORITY = {-1: 0.5, 0: 1.0, 1: 3.0}
AN_HOUR_DAYS = 1 / 24
# What lasts longer than this is said to last for ever.
HORIZON = timedelta(days=36_500)


@dataclass(frozen=True)
class History:
    """A memory's uses. The first is its occurring; `count` more followed, of which `recent` are the latest."""

    occurred_at: datetime
    count: int = 0
    recent: Sequence[datetime] = ()


@dataclass(frozen=True)
class Fading:
    # The d of ACT-R.
    decay: float
    # How long an ordinary memory lasts if it is never used.
    retention_days: float

    def activation(self, history: History, now: datetime) -> float:
        return self._level(history, _ages_in_days(history, now))

    def _level(self, history: History, ages_in_days: Sequence[float], days_later: float = 0) -> float:
        first_age, *ages = [max(age + days_later, YOUNGEST_DAYS) for age in ages_in_days]
        known = ages if history.count > len(ages) > 0 else [*ages, first_age]
        return base_level(known, history.count + 1, first_age, self.decay)

    def lifetime_days(self, importance: int, priority: int) -> float:
        factor = LIFETIME_BY_PRIORITY.get(priority, math.inf)
        return self.retention_days * LIFETIME_BY_IMPORTANCE[importance - 1] * factor

    def fades_at(self, history: History, importance: int, priority: int) -> datetime | None:
        """When activation falls to that of a single use one lifetime ago, unless it is used again. None: never."""
        days = self.lifetime_days(importance, priority)
        latest = max([history.occurred_at, *history.recent])
        room = min(HORIZON, datetime.max.replace(tzinfo=latest.tzinfo) - latest - timedelta(days=1))
        if days > room.days:
            return None
        if not history.count:
            return latest + timedelta(days=days)
        ages, threshold = _ages_in_days(history, latest), -self.decay * math.log(days)
        # It lasts at least as long as after its latest use alone, and at most as if all its uses had been then.
        early, late = days, min(room.days, days * math.exp(min(math.log(history.count + 1) / self.decay, 30)))
        if late == room.days and self._level(history, ages, late) >= threshold:
            return None
        above, below = (self._level(history, ages, each) - threshold for each in (early, late))
        while late - early > AN_HOUR_DAYS and above > 0 > below:
            # False position. Against the logarithm of time the level is nearly straight, so a few steps do.
            guess = early * (late / early) ** (above / (above - below))
            guess = min(max(guess, early + AN_HOUR_DAYS / 2), late - AN_HOUR_DAYS / 2)
            if (margin := self._level(history, ages, guess) - threshold) > 0:
                early, above = guess, margin
            else:
                late, below = guess, margin
        return latest + timedelta(days=late if above > 0 else early)


def _ages_in_days(history: History, now: datetime) -> list[float]:
    return [(now - use).total_seconds() / 86_400 for use in (history.occurred_at, *history.recent)]


def base_level(ages: Sequence[float], uses: int, first_age: float, decay: float) -> float:
    """B = ln Σ t^-d, from the `ages` of the latest uses, with the rest of all `uses` approximated (Petrov, 2006)."""
    total = sum(age**-decay for age in ages)
    if rest := uses - len(ages):
        oldest_kept = max(ages)
        if first_age - oldest_kept > first_age * 1e-9:
            spread = first_age ** (1 - decay) - oldest_kept ** (1 - decay)
            total += rest * spread / ((1 - decay) * (first_age - oldest_kept))
        else:
            total += rest * oldest_kept**-decay
    return math.log(total)


def spreading(fans: Sequence[int], cues: int, max_strength: float) -> float:
    """Σ W·S, from the fans of those of the `cues` that the memory holds. A cue that many share says little."""
    return sum(max(max_strength - math.log(fan), 0) for fan in fans) / max(cues, 1)
