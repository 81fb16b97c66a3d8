"""Valid-time timelines: from the assertions about one slot to the values that held, and when. Pure.

Assertions are taken in the order of their dates, so the order in which they arrived matters only between two with the
very same date: then the later one is a correction.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from facts.models import Assertion
from facts.models.timelines import UNKNOWN_START

DEFAULT_CONFIDENCE = 0.9


@dataclass
class Interval:
    assertions: list[Assertion]
    valid_to: datetime | None
    # Somebody said that it stopped at `valid_to`.
    is_ended: bool = False

    @property
    def first(self) -> Assertion:
        return self.assertions[0]

    @property
    def category(self) -> str:
        return next((each.category for each in self._by_authority() if each.category), "")

    @property
    def permanent(self) -> bool:
        return next((each.permanent for each in self._by_authority() if each.permanent is not None), False)

    @property
    def confidence(self) -> float:
        rated = [(is_direct(each), each.confidence) for each in self._by_authority() if each.confidence is not None]
        if rated and rated[0][0]:
            return rated[0][1]
        unrated = [DEFAULT_CONFIDENCE for each in self.assertions if each.confidence is None]
        return max([*unrated, *(confidence for _, confidence in rated)])

    @property
    def is_protected(self) -> bool:
        return any(is_direct(each) or each.permanent for each in self.assertions)

    def holds_at(self, moment: datetime) -> bool:
        return self.valid_to is None or moment < self.valid_to

    def _by_authority(self) -> list[Assertion]:
        return sorted(self.assertions, key=lambda each: (is_direct(each), each.pk), reverse=True)


@dataclass(frozen=True)
class Timeline:
    intervals: list[Interval]
    # Extracted assertions that were kept from replacing a value.
    contested: list[Assertion]


def is_direct(assertion: Assertion) -> bool:
    """Whether somebody vouches for it, by setting or by accepting it."""
    return assertion.origin == Assertion.Origin.DIRECT or assertion.status == Assertion.Status.ACCEPTED


def build(assertions: Iterable[Assertion]) -> Timeline:
    ordered = sorted(assertions, key=_order)
    permanent = _first_permanent(ordered)
    intervals: list[Interval] = []
    contested = []
    for each in ordered:
        # What is permanent was already true before anybody set it.
        denies_permanent = permanent and _date(each) < permanent.valid_from and not _agree(each, permanent)
        if not is_direct(each) and (_upsets_protected(intervals, each) or (denies_permanent and not each.ends)):
            contested.append(each)
        elif each.valid_from == UNKNOWN_START:
            _held_until(intervals, each)
        else:
            _apply(intervals, each)
    return Timeline(intervals, contested)


def _date(assertion: Assertion) -> datetime:
    return assertion.valid_to if assertion.valid_to and assertion.valid_from == UNKNOWN_START else assertion.valid_from


def _order(assertion: Assertion) -> tuple[datetime, bool, bool, datetime, int, int]:
    date, has_start = _date(assertion), assertion.valid_from != UNKNOWN_START
    if is_direct(assertion):
        return date, has_start, False, assertion.decided_at or assertion.recorded_at, 0, assertion.pk
    # Sleep takes important memories first, so among those of one moment their own order decides, not its order.
    return date, has_start, True, date, assertion.source_id or 0, assertion.pk


def _holding(intervals: list[Interval], moment: datetime) -> Interval | None:
    return intervals[-1] if intervals and intervals[-1].holds_at(moment) else None


def _upsets_protected(intervals: list[Interval], assertion: Assertion) -> bool:
    holding = _holding(intervals, _date(assertion))
    if holding is None or not holding.is_protected:
        return False
    if holding.first.value_digest != assertion.value_digest:
        return not assertion.ends
    return assertion.ends or assertion.valid_to not in (None, holding.valid_to)


def _apply(intervals: list[Interval], assertion: Assertion) -> None:
    holding = _holding(intervals, assertion.valid_from)
    is_about_it = holding is not None and holding.first.value_digest == assertion.value_digest
    if holding and is_about_it and not assertion.ends:
        _confirm(holding, assertion)
        return
    if holding and (is_about_it or not assertion.ends):
        holding.valid_to = assertion.valid_from
        holding.is_ended = assertion.ends and is_direct(assertion)
        if holding.first.valid_from == assertion.valid_from:
            intervals.pop()
    if not assertion.ends:
        _begin(intervals, assertion)


def _held_until(intervals: list[Interval], assertion: Assertion) -> None:
    """A relation with no start gives its end to the spell before, if there is one."""
    if not intervals:
        intervals.append(Interval([assertion], assertion.valid_to))
        return
    last = intervals[-1]
    last.assertions.append(assertion)
    is_settled = last.is_ended or (last.is_protected and not is_direct(assertion))
    if last.holds_at(_date(assertion)) or not is_settled:
        last.valid_to = assertion.valid_to


def _first_permanent(ordered: Sequence[Assertion]) -> Assertion | None:
    first = next((each for each in ordered if is_direct(each)), None)
    return first if first and first.permanent else None


def _agree(one: Assertion, other: Assertion) -> bool:
    return one.value_digest == other.value_digest and one.ends == other.ends


def _confirm(interval: Interval, assertion: Assertion) -> None:
    if assertion.valid_to:
        dates = assertion.valid_from, interval.valid_to
        corrects_end = any((each.valid_from, each.valid_to) == dates for each in interval.assertions)
        if corrects_end or interval.valid_to is None or interval.valid_to < assertion.valid_to:
            interval.valid_to = assertion.valid_to
    interval.assertions.append(assertion)


def _begin(intervals: list[Interval], assertion: Assertion) -> None:
    last = intervals[-1] if intervals else None
    if last and last.valid_to == assertion.valid_from and _agree(last.first, assertion):
        # It comes back at the very moment that it ended, so it never stopped.
        last.assertions.append(assertion)
        last.valid_to, last.is_ended = assertion.valid_to, False
    else:
        intervals.append(Interval([assertion], assertion.valid_to))
