from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

from django.db.models import Q, QuerySet

from accounts.models import Principal, Team
from memories.models import Memory

LATEST_MEMORIES = 200
# A client whose clock is a little ahead still means "now".
CLOCK_SKEW = timedelta(minutes=5)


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
