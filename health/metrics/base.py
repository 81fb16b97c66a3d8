"""What every metric takes and gives: its target, its score, and the records behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models import Principal, Team
from health.formulas import NEEDS_NOTHING_FROM
from health.remedies import Remedy
from language.masking import masking
from memories.models import Memory

MOST_RECORDS = 10
LABEL_CHARS = 100

LATEST_MEMORIES = 200
# A client whose clock is a little ahead still means "now".
CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True)
class Record:
    type: str
    id: str
    scope: str | None
    summary: str


@dataclass(frozen=True)
class Metric:
    score: float | None
    detail: str
    remedy: Remedy
    figures: dict[str, Any]
    records: Sequence[Record] = ()

    @property
    def advice(self) -> str:
        if self.score is None:
            return f"There is too little data to judge, and nothing to mend. {self.remedy.to_begin}"
        remedy = self.remedy.words
        return f"Nothing is needed now. Should it fall: {remedy}" if self.score >= NEEDS_NOTHING_FROM else remedy


@masking()
def memory_records(ids: Sequence[int]) -> list[Record]:
    ids = ids[:MOST_RECORDS]
    rows = Memory.objects.filter(pk__in=ids).select_related("scope").only("uid", "title", "content", "scope__name")
    found = {row.pk: Record("memory", str(row.uid), row.scope.name, row.content[:LABEL_CHARS]) for row in rows}
    return [found[pk] for pk in ids if pk in found]


@dataclass(frozen=True)
class MetricTarget:
    """What is being judged. It trusts that whoever asks may read these scopes."""

    team: Team
    scope_ids: Sequence[int]
    now: datetime
    agent: Principal | None = None

    @property
    def today(self) -> date:
        return self.now.astimezone(self.team.zone).date()

    @property
    def within(self) -> Q:
        return Q(team=self.team, scope__in=self.scope_ids)

    def written(self, author_field: str = "author") -> Q:
        return Q(**{author_field: self.agent}) if self.agent else Q()

    def episodes(self) -> QuerySet[Memory]:
        """The live memories whose time has come."""
        return Memory.objects.live().filter(self.within, self.written(), occurred_at__lte=self.now + CLOCK_SKEW)

    @cached_property
    def latest(self) -> list[Memory]:
        rows = self.episodes().only("occurred_at", "importance", "emotion", "emotion_estimated")
        return list(rows.order_by("-occurred_at", "-id")[:LATEST_MEMORIES])
