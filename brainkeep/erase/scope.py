"""Erasing all that one scope holds, in steps of one transaction each."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts import audit, events, jobs
from accounts.access import Actor, lock_scope
from accounts.models import Job, Level, Scope
from brainkeep.erase import names, purging, tables
from brainkeep.transfer.models import Upload
from core.errors import Forbidden
from memories.models import Link, Memory

ERASE_JOB = "erase_scope"
BATCH_ROWS = 2_000


def preview(actor: Actor, name: str) -> dict[str, Any]:
    scope = actor.scope_to_write(name, Level.MANAGE)
    return {"dry_run": True, "scope": scope.name, **_survey(scope)}


@transaction.atomic
def start(actor: Actor, name: str) -> Job:
    """The job and the audit log know the scope by its id alone."""
    scope = actor.scope_to_write(name, Level.MANAGE)
    found = _survey(scope)
    job = jobs.start(actor, ERASE_JOB, {"scope": scope.pk, "found": found, "erased_memories": 0})
    audit.record(actor, "scope.erase", scope_id=scope.pk, job=job.pk, counts=found["counts"])
    return job


@transaction.atomic
def step(job: Job, actor: Actor) -> bool:
    """Whether the scope is now empty. Memories go first, so that a job which is cut short leaves nothing unfounded."""
    plan = job.plan
    if scope := Scope.objects.filter(team=actor.team, pk=plan["scope"]).first():
        if not actor.may(Level.MANAGE, scope.pk):
            raise Forbidden("The manage right on the scope was withdrawn. What was erased until then is gone.")
        memories = purging.hold(lambda: list(_oldest(scope)[: purging.BATCH_MEMORIES]))
        purging.purge(memories)
        events.scope_changed(scope)
        plan["erased_memories"] += len(memories)
        job.progress = min(plan["erased_memories"] / (plan["found"]["memories"] + 1), 0.99)
        if lock_scope(scope) and (_oldest(scope).exists() or not _erase_the_rest(scope)):
            job.save(update_fields=["plan", "progress", "updated_at"])
            return False
    job.result = {"dry_run": False, **plan["found"], "memories": plan["erased_memories"]}
    job.save(update_fields=["plan", "result", "updated_at"])
    return True


def _oldest(scope: Scope) -> QuerySet[Memory, int]:
    # Members before their summaries, which are what leads to a retelling that has left the scope.
    return Memory.objects.filter(scope=scope).order_by("occurred_at", "pk").values_list("pk", flat=True)


def _erase_the_rest(scope: Scope) -> bool:
    # Sleep notes its runs without the writers' lock. This one holds off every new row.
    list(Scope.objects.filter(pk=scope.pk).select_for_update().values_list("pk"))
    room = BATCH_ROWS
    for model in tables.scoped_models():
        rows = tables.rows_of(model, scope)
        if batch := list(rows.values_list("pk", flat=True)[:room]):
            rows.filter(pk__in=batch).delete()
        if not (room := room - len(batch)):
            return False
    if scope.kind == Scope.Kind.SUB:
        # An import that has begun to fill it would make it again. Without its upload it stops.
        filling = Q(job__result__scopes__has_key=scope.name) | Q(job__plan__restoring__scopes__contains=[scope.pk])
        Upload.objects.filter(filling, team=scope.team_id).delete()
        names.forget_name(scope)
        scope.delete()
    return True


def _survey(scope: Scope) -> Mapping[str, Any]:
    counts: Counter[str] = Counter()
    elsewhere = 0
    if scope.pk:
        counts = tables.count_records(scope)
        earlier = Link.objects.filter(kind=Link.Kind.SUPERSEDES, source__scope=scope).exclude(target__scope=scope)
        elsewhere = earlier.values("source").distinct().count()
    return {
        "memories": counts["memories"],
        "counts": dict(sorted((+counts).items())),
        "with_earlier_versions_elsewhere": elsewhere,
        "sub_scopes_kept": scope.children.count() if scope.pk else 0,
    }
