"""Erasing all that a scope holds, in steps of one transaction each."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from accounts import audit, events, jobs
from accounts.access import Actor, lock_scope
from accounts.models import Job, Level, Scope
from brainkeep.erase import lineages, names, purging, tables
from brainkeep.erase.copies import copies_of
from brainkeep.erase.rights import Rights
from brainkeep.transfer.importing.run import sign_of_scope
from brainkeep.transfer.models import Sighting, Upload
from core.errors import Forbidden
from memories.models import Link, Memory

ERASE_JOB = "erase_scope"
BATCH_ROWS = 2_000
LISTED_SUB_SCOPES = 100


def preview(actor: Actor, name: str, *, sub_scopes: bool = False, copies: bool = False) -> dict[str, Any]:
    scope = actor.scope_to_write(name, Level.MANAGE)
    listed = list(_below(actor, scope).order_by("name")[:LISTED_SUB_SCOPES])
    held = dict(Memory.objects.filter(scope__in=listed).values_list("scope").annotate(Count("pk")))
    managed = actor.held_among([each.pk for each in listed], Level.MANAGE)
    return {
        "dry_run": True,
        "scope": scope.name,
        **_survey(actor, scope, _doomed(actor, scope, sub_scopes), copies),
        "sub_scopes": [
            {"scope": each.name, "memories": held.get(each.pk, 0), "may_erase": each.pk in managed} for each in listed
        ],
    }


@transaction.atomic
def start(actor: Actor, name: str, *, sub_scopes: bool = False, copies: bool = False) -> Job:
    """The job and the audit log know the scopes by their ids alone."""
    scope = actor.scope_to_write(name, Level.MANAGE)
    doomed = _doomed(actor, scope, sub_scopes)
    found = _survey(actor, scope, doomed, copies)
    plan = {"scope": scope.pk, "below": [pk for pk in doomed if pk != scope.pk], "copies": copies}
    job = jobs.start(actor, ERASE_JOB, {**plan, "found": found, "erased_memories": 0})
    audit.record(actor, "scope.erase", scope_id=scope.pk, job=job.pk, counts=found["counts"])
    return job


@transaction.atomic
def step(job: Job, actor: Actor) -> bool:
    """Whether the scopes are now empty. The one that was named goes last, as a key may be pinned to it."""
    plan, below = job.plan, job.plan.get("below", [])
    is_empty = True
    if scope := Scope.objects.filter(team=actor.team, pk=below[-1] if below else plan["scope"]).first():
        erased, is_empty = erase_some(actor, scope, copies=plan.get("copies", False))
        plan["erased_memories"] += erased
        job.progress = min(plan["erased_memories"] / (plan["found"]["memories"] + 1), 0.99)
    is_finished = is_empty and not below
    if is_finished:
        job.result = {"dry_run": False, **plan["found"], "memories": plan["erased_memories"]}
    elif is_empty:
        below.pop()
    job.save(update_fields=["plan", "progress", "result", "updated_at"])
    return is_finished


def erase_some(actor: Actor, scope: Scope, *, copies: bool = False) -> tuple[int, bool]:
    """In a transaction. How many memories went, and whether the scope is now empty.

    Memories go first, so that a job which is cut short leaves nothing unfounded.
    """
    if not actor.may(Level.MANAGE, scope.pk):
        raise Forbidden("The manage right on the scope was withdrawn. What was erased until then is gone.")

    def batch() -> list[int]:
        ids = list(_oldest(scope)[: purging.BATCH_MEMORIES])
        return [*ids, *_erasable(actor, _elsewhere(actor, ids, [scope.pk]))] if copies else ids

    memories = purging.hold(batch)
    purging.purge(memories)
    events.scope_changed(scope)
    if not lock_scope(scope):
        return len(memories), True
    _stop_imports(scope)
    return len(memories), not _oldest(scope).exists() and _erase_the_rest(scope)


def _below(actor: Actor, scope: Scope) -> QuerySet[Scope]:
    """`./marta/orders` is nested in `./marta` by its name alone."""
    return actor.scopes().filter(name__startswith=f"{scope.name}/")


def _doomed(actor: Actor, scope: Scope, sub_scopes: bool) -> list[int]:
    below = _below(actor, scope) & actor.scopes(Level.MANAGE) if sub_scopes else Scope.objects.none()
    return [*([scope.pk] if scope.pk else []), *below.values_list("pk", flat=True)]


def _oldest(scope: Scope) -> QuerySet[Memory, int]:
    # Members before their summaries, which are what leads to a retelling that has left the scope.
    return Memory.objects.filter(scope=scope).order_by("occurred_at", "pk").values_list("pk", flat=True)


def _elsewhere(actor: Actor, memory_ids: Collection[int], scope_ids: Sequence[int]) -> QuerySet[Memory]:
    """Their earlier versions and copies outside these scopes, as far as the actor may read them."""
    versions = lineages.with_earlier(memory_ids)
    related = {*versions, *copies_of(actor, versions)} - set(memory_ids)
    return Memory.objects.visible_to(actor).filter(pk__in=related).exclude(scope__in=scope_ids)


def _erasable(actor: Actor, memories: QuerySet[Memory]) -> list[int]:
    rows = list(memories.values_list("pk", "scope", "author"))
    rights = Rights(actor, (scope_id for _, scope_id, _ in rows))
    return [pk for pk, scope_id, author_id in rows if rights.may_erase(scope_id, author_id)]


def _stop_imports(scope: Scope) -> None:
    """One that has begun to fill the scope would fill it again. Without its upload it stops."""
    uploads = Upload.objects.filter(team=scope.team_id)
    sighted = Sighting.objects.filter(upload__in=uploads, digest=sign_of_scope(scope.name)).values("upload")
    uploads.filter(Q(pk__in=sighted) | Q(job__plan__restoring__scopes__contains=[scope.pk])).delete()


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
        names.forget_name(scope)
        scope.delete()
    return True


def _survey(actor: Actor, scope: Scope, doomed: Sequence[int], copies: bool) -> dict[str, Any]:
    counts: Counter[str] = tables.count_records(doomed)
    earlier = Link.objects.filter(kind=Link.Kind.SUPERSEDES, source__scope__in=doomed).exclude(target__scope__in=doomed)
    elsewhere = _elsewhere(actor, _possibly_shared(doomed), doomed)
    taken = len(_erasable(actor, elsewhere)) if copies else 0
    counts["memories"] += taken
    return {
        "memories": counts["memories"],
        "counts": dict(sorted((+counts).items())),
        "with_earlier_versions_elsewhere": earlier.values("source").distinct().count(),
        "copies_kept": elsewhere.count() - taken,
        "sub_scopes_kept": _below(actor, scope).exclude(pk__in=doomed).count(),
    }


def _possibly_shared(scope_ids: Sequence[int]) -> set[int]:
    """Narrowed in the database, since a scope can hold more ids than a request should load."""
    inside, links = Memory.objects.filter(scope__in=scope_ids), Link.objects.all()
    common = Scope.objects.filter(team__in=inside.values("team")[:1], owner=None).exclude(pk__in=scope_ids)
    repeated = inside.filter(fingerprint__in=Memory.objects.filter(scope__in=common).values("fingerprint"))
    return {
        *links.filter(source__in=inside).exclude(target__scope__in=scope_ids).values_list("source", flat=True),
        *links.filter(target__in=inside).exclude(source__scope__in=scope_ids).values_list("target", flat=True),
        *repeated.values_list("pk", flat=True),
    }
