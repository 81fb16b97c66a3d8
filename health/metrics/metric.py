"""What a metric answers: its score, and the records behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from health.formulas import NEEDS_NOTHING_FROM
from health.remedies import Remedy
from language.masking import masking
from memories.models import Memory

MOST_RECORDS = 10
LABEL_CHARS = 100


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
        """For callers of the API. Elsewhere, show `remedy.words`."""
        if self.score is None:
            return f"There is too little data to judge, and nothing to mend. {self.remedy.to_begin}"
        remedy = f"{self.remedy.words} {self.remedy.routes}"
        return f"Nothing is needed now. Should it fall: {remedy}" if self.score >= NEEDS_NOTHING_FROM else remedy


@masking()
def memory_records(ids: Sequence[int]) -> list[Record]:
    ids = ids[:MOST_RECORDS]
    rows = Memory.objects.filter(pk__in=ids).select_related("scope").only("uid", "title", "content", "scope__name")
    found = {row.pk: Record("memory", str(row.uid), row.scope.name, row.content[:LABEL_CHARS]) for row in rows}
    return [found[pk] for pk in ids if pk in found]
