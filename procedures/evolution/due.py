"""The evolution queue: which procedures the schedule looks at. Whatever could make one due marks it, so a quiet one
costs nothing.
"""

from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone
from django_q.tasks import async_task

from procedures.models import Procedure, Proposal


def mark(procedure: Procedure, *, at_once: bool = False) -> None:
    """Call it in the transaction of a run or a change. With `at_once` the check does not wait for the schedule."""
    if procedure.policy == Procedure.Policy.MANUAL:
        return
    procedure.check_at = timezone.now()
    procedure.save(update_fields=["check_at"])
    if at_once and not procedure.proposals.filter(state=Proposal.State.WAITING).exists():
        async_task("procedures.tasks.check_procedure", procedure.pk)


def marked(now: datetime) -> QuerySet[Procedure]:
    return Procedure.objects.filter(check_at__lte=now).select_related("scope", "team").order_by("check_at")
