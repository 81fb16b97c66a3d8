"""Time filters: the two times that every page of this section keeps in its address."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from dashboard.page_request import PageRequest
from web.fields import Input, Moment


class TimeFilterQuery(Input):
    # A day includes what was learned on it, so that today shows what holds now.
    as_of = Moment(end_of_day=True, required=False)
    known_at = Moment(required=False)


@dataclass(frozen=True)
class TimeFilter:
    as_of: datetime | None = None
    known_at: datetime | None = None

    @classmethod
    def of(cls, visit: PageRequest) -> "TimeFilter":
        return cls(**visit.query(TimeFilterQuery))

    @property
    def is_set(self) -> bool:
        return bool(self.as_of or self.known_at)

    @property
    def shown(self) -> datetime:
        """The moment whose values count as holding."""
        return self.as_of or self.known_at or timezone.now()

    @property
    def arguments(self) -> dict[str, Any]:
        return {"as_of": self.as_of, "known_at": self.known_at}


def url_at(visit: PageRequest, route: str, /, *args: Any, **query: Any) -> str:
    """An address that keeps both times."""
    return visit.url(route, *args, **{name: visit.request.GET.get(name) for name in ("as_of", "known_at")}, **query)
