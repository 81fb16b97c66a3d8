"""Erasure of a scope, in steps of one transaction each, and of a sub-scope's name from the records that outlive it."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.db.models import Count, F, Func, Q, QuerySet, Value
from django.db.models.functions import Collate, Concat, Replace, Substr
from django_q.models import Task

from accounts import audit, events, jobs
from accounts.access import Actor, lock_scope
from accounts.models import AuditEvent, Job, Key, Level, Principal, Receipt, Scope
from core.database import execute
from core.errors import Forbidden
from core.text import shorten
from erase import lineages, purge, tables
from erase.copies import copies_of
from erase.mentions import Mentions
from erase.permissions import ErasePermissions
from memories.models import Link, Memory
from transfer.importer import file_names
from transfer.importer.run import sign_of_scope
from transfer.models import Sighting, Upload

_JSON_COLUMNS = ((AuditEvent, "details"), (Job, "plan"), (Job, "result"), (Receipt, "outcome"))

ERASE_JOB = "erase_scope"
BATCH_ROWS = 2_000
LISTED_SUB_SCOPES = 100


def stand_in(scope: Scope) -> str:
    """No scope can have this name."""
    return f"erased:{scope.pk}"


def _forget_name(scope: Scope) -> None:
    """Call this in the transaction that deletes the scope, before it does."""
    name, blank = scope.name, stand_in(scope)
    described = AuditEvent.objects.filter(team=scope.team_id, details__name=name, details__has_key="description")
    described.update(details=Func(F("details"), template="%(expressions)s - 'description'"))
    for model, column in _JSON_COLUMNS:
        # With its quotes, so that customer-4 does not match customer-42.
        execute(
            f"""
            UPDATE {model._meta.db_table}
            SET {column} = replace({column}::text, to_jsonb(%(name)s::text)::text, %(blank)s)::jsonb
            WHERE team_id = %(team)s AND strpos({column}::text, to_jsonb(%(name)s::text)::text) > 0
            """,
            {"name": name, "blank": f'"{blank}"', "team": scope.team_id},
        )
    for quoted in {f"'{name}'", f"'{shorten(name, 100)}'"}:
        failed = Job.objects.filter(team=scope.team_id, error__contains=quoted)
        failed.update(error=Replace("error", Value(quoted), Value(f"'{blank}'")))
    # The pin is replaced, not removed: a key with no pins reaches all that its owner does.
    pinned = Key.objects.filter(principal__team=scope.team_id, pinned_scopes__contains=[name])
    _forget_in_labels(scope, pinned)
    pinned.update(pinned_scopes=Func(F("pinned_scopes"), Value(name), Value(blank), function="array_replace"))
    _forget_in_logs(scope)


def _forget_in_labels(scope: Scope, pinned: QuerySet[Key]) -> None:
    mentions = Mentions(scope.name.partition("/")[2], [scope.name.rpartition("/")[2]])
    for key in pinned:
        if mentions.are_in(key.label):
            key.label = mentions.blank(key.label)[: Key.label.field.max_length]
            key.save(update_fields=["label"])
            LogEntry.objects.filter(content_type__model="key", object_id=str(key.pk)).update(object_repr=str(key))


def _forget_in_logs(scope: Scope) -> None:
    grants = [str(pk) for pk in scope.grants.values_list("pk", flat=True)]
    about = Q(content_type__model="scope", object_id=str(scope.pk))
    LogEntry.objects.filter(about | Q(content_type__model="grant", object_id__in=grants)).delete()
    # Tasks are given ids alone, but the traceback of one that failed can say anything.
    failed = Task.objects.filter(success=False)
    failed.filter(pk__in=[task.pk for task in failed.iterator() if scope.name in str(task.result)]).delete()


def rename_owned(owner: Principal, new: str) -> None:
    """Frees the names of an owner's scopes before they are erased. Call it in a transaction.

    Pins follow, so that none reaches a later namesake. So do sub-scopes' names in the logs, for `_forget_name` to find.
    """
    old, team = owner.handle, owner.team_id
    _stop_imports(list(owner.scopes.order_by(Collate("name", "C")).select_for_update()))
    owner.scopes.update(name=Concat(Value(new), Substr("name", len(old) + 1)))
    for key in Key.objects.filter(principal__team=team, pinned_scopes__icontains=old).select_for_update(of=["self"]):
        key.pinned_scopes = [
            new + pin[len(old) :] if pin.partition("/")[0] == old else pin for pin in key.pinned_scopes
        ]
        key.save(update_fields=["pinned_scopes"])
    for model, column in _JSON_COLUMNS:
        execute(
            f"""
            UPDATE {model._meta.db_table} SET {column} = replace({column}::text, %(old)s, %(new)s)::jsonb
            WHERE team_id = %(team)s AND strpos({column}::text, %(old)s) > 0
            """,
            {"old": f'"{old}/', "new": f'"{new}/', "team": team},
        )
    failed = Job.objects.filter(team=team, error__contains=f"'{old}/")
    failed.update(error=Replace("error", Value(f"'{old}/"), Value(f"'{new}/")))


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
        total, gone = _named(plan["found"]["counts"]), plan["erased_memories"]
        if not erased and not is_empty:
            gone = total - _named(tables.count_records([plan["scope"], *below]))
        job.progress = max(job.progress, min(gone / (total + 1), 0.99))
    is_finished = is_empty and not below
    if is_finished:
        job.result = {"dry_run": False, **plan["found"], "memories": plan["erased_memories"]}
    elif is_empty:
        below.pop()
    job.save(update_fields=["plan", "progress", "result", "updated_at"])
    return is_finished


def _named(counts: dict[str, int]) -> int:
    return sum(count for kind, count in counts.items() if kind != "other")


def erase_some(actor: Actor, scope: Scope, *, copies: bool = False) -> tuple[int, bool]:
    """In a transaction. How many memories went, and whether the scope is now empty.

    Memories go first, so that a job which is cut short leaves nothing unfounded.
    """
    if not actor.may(Level.MANAGE, scope.pk):
        raise Forbidden("The manage right on the scope was withdrawn. What was erased until then is gone.")

    def batch() -> list[int]:
        ids = list(_oldest(scope)[: purge.BATCH_MEMORIES])
        return [*ids, *_erasable(actor, _elsewhere(actor, ids, [scope.pk]))] if copies else ids

    memories = purge.hold(batch)
    purge.purge(memories)
    events.scope_changed(scope)
    if not lock_scope(scope):
        return len(memories), True
    _stop_imports([scope])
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
    rights = ErasePermissions(actor, (scope_id for _, scope_id, _ in rows))
    return [pk for pk, scope_id, author_id in rows if rights.may_erase(scope_id, author_id)]


def _stop_imports(scopes: Sequence[Scope]) -> None:
    """One that has begun to fill a scope would fill it again. Without its upload it stops."""
    uploads = Upload.objects.filter(team__in={scope.team_id for scope in scopes})
    signs, ids = [sign_of_scope(scope.name) for scope in scopes], {scope.pk for scope in scopes}
    sighted = Sighting.objects.filter(upload__in=uploads, digest__in=signs).values("upload")
    restores = uploads.values_list("pk", "job__plan__restoring__scopes")
    restoring = [pk for pk, filled in restores if ids.intersection(filled or ())]
    uploads.filter(Q(pk__in=sighted) | Q(pk__in=restoring)).delete()
    file_names.forget_in(scopes)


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
        _forget_name(scope)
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
