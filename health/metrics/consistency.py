"""Fact consistency: open conflicts, values that keep flipping, and scopes that disagree."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import Exists, OuterRef

from accounts.models import Scope
from core.text import counted, shorten
from facts import conflicts
from facts.models import Assertion, Fact
from health import formulas, remedies
from health.metrics.base import LABEL_CHARS, MOST_RECORDS, Metric, MetricTarget, Record

LATEST_FACTS = 2000
# Back from the latest fact, not from now, so that an old import can be judged and an old quarrel is outlived.
FLIPS_WITHIN = timedelta(days=30)


def fact_consistency(subject: MetricTarget) -> Metric:
    timelines, flipping = _timelines(subject)
    contested = conflicts.open_conflicts(subject.scope_ids).filter(subject.written(), team=subject.team)
    open_count = contested.count()
    disagreeing = _disagreeing(subject)
    named = ("scope", "slot__entity", "slot__object")
    flipped = Fact.objects.filter(pk__in=flipping[:MOST_RECORDS]).select_related(*named).order_by("-pk")
    records = [
        *(_record("conflict", each) for each in contested.select_related(*named).order_by("-pk")[:MOST_RECORDS]),
        *(_record("flipping_fact", fact) for fact in flipped),
        *(_record("disagreeing_fact", fact) for fact in disagreeing[:MOST_RECORDS]),
    ]
    score = formulas.fact_consistency(timelines, open_count, len(flipping), len(disagreeing))
    return Metric(
        score,
        f"It takes {formulas.FEWEST_TIMELINES} facts to tell."
        if score is None
        else f"{counted(open_count, 'open conflict')}, {counted(len(flipping), 'flipping value')} and "
        f"{counted(len(disagreeing), 'disagreement')} between scopes, among {counted(timelines, 'recent fact')}.",
        remedies.FACT_CONSISTENCY,
        {"facts": timelines, "conflicts": open_count, "flipping": len(flipping), "disagreements": len(disagreeing)},
        records[:MOST_RECORDS],
    )


def _timelines(subject: MetricTarget) -> tuple[int, list[int]]:
    """How many timelines the latest facts belong to, and the latest fact of each that keeps flipping."""
    facts = Fact.objects.known().filter(subject.within, valid_from__lte=subject.now)
    if subject.agent:
        facts = facts.filter(_stated_by_agent(subject))
    rows = list(facts.order_by("-valid_from").values_list("slot", "pk", "value_digest", "valid_from")[:LATEST_FACTS])
    values: dict[int, list[str]] = defaultdict(list)
    latest: dict[int, int] = {}
    for slot, pk, value, since in rows:
        latest.setdefault(slot, pk)
        if rows[0][3] - since <= FLIPS_WITHIN:
            values[slot].append(value)
    flipping = [latest[slot] for slot, held in values.items() if formulas.returns(held) >= formulas.FLIPPING_RETURNS]
    return len(latest), flipping


def _disagreeing(subject: MetricTarget) -> list[Fact]:
    """One fact of each disagreement. Sub-scopes are left out: each customer rightly has a "user" of their own."""
    if len(subject.scope_ids) < 2:
        return []
    top_level = Scope.objects.filter(pk__in=subject.scope_ids, parent=None).exclude(last_write_at=None)
    groups = conflicts.disagreements(list(top_level.values_list("pk", flat=True)))
    if subject.agent:
        ids = [fact.pk for group in groups for fact in group]
        own = set(Fact.objects.filter(_stated_by_agent(subject), pk__in=ids).values_list("pk", flat=True))
        groups = [[fact for fact in group if fact.pk in own] for group in groups]
    return [group[0] for group in groups if group]


def _stated_by_agent(subject: MetricTarget) -> Exists:
    """The agent has had a say in the fact's timeline. A flip takes two, so its other values count as well."""
    return Exists(Assertion.objects.filter(subject.written(), slot=OuterRef("slot")))


def _record(kind: str, row: Assertion | Fact) -> Record:
    return Record(kind, str(row.uid), row.scope.name, shorten(str(row.slot), LABEL_CHARS))
