"""Stage 3c: candidates from the days that the query names, and how well a memory's time fits them."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from django.db.models import Q

from language.periods import Period
from memories.filters import NEWEST_FIRST
from memories.recall.corpus import Corpus
from memories.recall.keywords import by_keywords
from memories.recall.nearest import Probe, by_meaning

# People tell of a thing in the days after it, and a date in a question is often a day out.
TOLD_WITHIN = timedelta(days=10)
EARLY_BY = timedelta(days=2)
# What the first moment outside the period is worth. From there it falls to nothing.
JUST_OUTSIDE = 0.8


def by_date(
    corpus: Corpus, periods: Sequence[Period], terms: Mapping[str, float], probe: Probe | None, count: int
) -> list[int]:
    if not periods:
        return []
    found = []
    # The period itself is searched apart, or a busy week after it could crowd it out.
    for before, after in ((timedelta(0), timedelta(0)), (EARLY_BY, TOLD_WITHIN)):
        spans = [Q(occurred_at__gte=each.start - before, occurred_at__lt=each.end + after) for each in periods]
        dated = corpus.narrowed(Q(*spans, _connector=Q.OR))
        if probe:
            found += by_meaning(dated, probe, count)
        else:
            newest = dated.eligible.order_by(*NEWEST_FIRST).values_list("pk", flat=True)
            found += [*by_keywords(dated, terms, count), *newest[:count]]
    return found


def fit(moment: datetime, periods: Sequence[Period]) -> float:
    """1 inside a period, and less with each day outside it."""

    def one(period: Period) -> float:
        if moment < period.start:
            return JUST_OUTSIDE * (1 - (period.start - moment) / EARLY_BY)
        return 1 if moment < period.end else JUST_OUTSIDE * (1 - (moment - period.end) / TOLD_WITHIN)

    return max([0.0, *map(one, periods)])


def overlap(start: datetime | None, end: datetime | None, periods: Sequence[Period]) -> float:
    """How much of a time that a memory speaks of lies in a period, or of the period in it, whichever is shorter."""
    if start is None or end is None:
        return 0
    shares = (
        (min(end, each.end) - max(start, each.start)) / min(end - start, each.end - each.start) for each in periods
    )
    return max([0.0, *shares])
