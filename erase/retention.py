"""Retention: erasing the memories that have outlived their scope's retention period."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import DateTimeField, Exists, ExpressionWrapper, OuterRef, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts import audit, scope_names
from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from erase import purge
from memories.models import Memory


@dataclass(frozen=True)
class Retention:
    scope: str
    days: int | None
    effective_days: int | None


def read_retention(actor: Actor, name: str) -> Retention:
    if pattern := _pattern(actor, name):
        days = actor.scope_above(pattern, Level.READ).sub_scope_retention_days
        return Retention(pattern, days, days)
    name = actor.one_scope_name(name)
    scope = Scope.objects.filter(pk__in=actor.scopes_to_read([name], field="scope")).first()
    days = scope.retention_days if scope else None
    above = Scope.objects.filter(team=actor.team, name=scope_names.parent_of(name))
    return Retention(name, days, days or above.values_list("sub_scope_retention_days", flat=True).first())


@transaction.atomic
def set_retention(actor: Actor, name: str, days: int | None, *, dry_run: bool = False) -> dict[str, Any]:
    """Of one scope, or with `agent:bud/*` of all the sub-scopes that have none of their own. Returns its effects."""
    is_new = False
    if pattern := _pattern(actor, name):
        scope, column = actor.scope_above(pattern, Level.MANAGE), "sub_scope_retention_days"
    else:
        scope, column = actor.scope_to_write(name, Level.MANAGE), "retention_days"
        is_new = scope.pk is None
        open_scopes([scope])
    Scope.objects.filter(pk=scope.pk).update(**{column: days})
    audit.record(actor, "scope.retention", scope=pattern or scope.name, days=days)
    effective_days = read_retention(actor, name).effective_days
    due = count_due(scope, effective_days, sub_scopes=bool(pattern)) if effective_days else 0
    if dry_run:
        transaction.set_rollback(True)
    return {"days": days, "effective_days": effective_days, "memories_due": due, "scope_created": is_new}


def count_due(scope: Scope, days: int, *, sub_scopes: bool) -> int:
    """The memories that such a period would erase: the scope's, or those of its sub-scopes with no period."""
    ruled = scope.children.filter(retention_days=None) if sub_scopes else [scope]
    return Memory.objects.filter(scope__in=ruled, occurred_at__lt=timezone.now() - timedelta(days=days)).count()


def overdue_scopes() -> QuerySet[Scope]:
    period = Coalesce("retention_days", "parent__sub_scope_retention_days")
    limited = Scope.objects.annotate(days=period).filter(days__isnull=False)
    cutoff = ExpressionWrapper(Value(timezone.now()) - Value(timedelta(days=1)) * OuterRef("days"), DateTimeField())
    return limited.filter(Exists(Memory.objects.filter(scope=OuterRef("pk"), occurred_at__lt=cutoff)))


@transaction.atomic
def erase_overdue(scope: Scope) -> int:
    """One batch, oldest first. Returns how many went."""
    memories = purge.hold(lambda: _overdue(scope))
    if memories:
        purge.purge(memories)
        audit.record_for(scope.team, audit.SERVER, "scope.expire", scope_id=scope.pk, count=len(memories))
    return len(memories)


def _overdue(scope: Scope) -> list[int]:
    # Read anew, as the period may have been lifted since the sweep began.
    periods = Scope.objects.filter(pk=scope.pk).values_list("retention_days", "parent__sub_scope_retention_days")
    own, inherited = periods.first() or (None, None)
    if not (days := own or inherited):
        return []
    old = Memory.objects.filter(scope=scope, occurred_at__lt=timezone.now() - timedelta(days=days))
    return list(old.order_by("occurred_at", "pk").values_list("pk", flat=True)[: purge.BATCH_MEMORIES])


def _pattern(actor: Actor, name: str) -> str | None:
    name = scope_names.expand(name, actor.principal.handle)
    return name if name.endswith("/*") else None
