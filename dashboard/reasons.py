"""Why a memory ranks where it does, as parts/reasons.html shows it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from memories.recall import Hit

# Less would show as 0.00.
LEAST_SHOWN = 0.005


@dataclass(frozen=True)
class Bar:
    reason: str
    part: float
    # The names that `explain` has for what went into it.
    signals: list[str]


@dataclass(frozen=True)
class Reasons:
    score: float | None
    bars: list[Bar]
    # Among all results, so that their bars compare.
    longest: float


def reasons_of(hits: Sequence[Hit]) -> list[Reasons]:
    bars = [_bars(hit) for hit in hits]
    longest = max((bar.part for each in bars for bar in each), default=1)
    return [Reasons(hit.score, each, longest) for hit, each in zip(hits, bars, strict=True)]


def add_reasons(hits: Sequence[Hit]) -> None:
    """Set `reasons` on each hit's memory, for a list that shows memories rather than hits."""
    for hit, reasons in zip(hits, reasons_of(hits), strict=True):
        hit.memory.reasons = reasons  # type: ignore[attr-defined]


def _bars(hit: Hit) -> list[Bar]:
    """One for each reason, however many signals have it, the largest first."""
    parts: dict[str, dict[str, float]] = defaultdict(dict)
    for name, signal in hit.signals.items():
        parts[signal.reason][name] = signal.part
    bars = [Bar(reason, sum(each.values()), list(each)) for reason, each in parts.items()]
    return sorted((bar for bar in bars if abs(bar.part) >= LEAST_SHOWN), key=lambda bar: -bar.part)
