"""Taking an erased sub-scope's name, which can be a customer's, out of the records that outlive it."""

from django.contrib.admin.models import LogEntry
from django.db.models import F, Func, Q, QuerySet, Value
from django.db.models.functions import Replace
from django_q.models import Task

from accounts.models import AuditEvent, Job, Key, Receipt, Scope
from brainkeep.erase.mentions import Mentions
from core.database import execute
from core.text import shorten

_JSON_COLUMNS = ((AuditEvent, "details"), (Job, "plan"), (Job, "result"), (Receipt, "outcome"))


def stand_in(scope: Scope) -> str:
    """No scope can have this name."""
    return f"erased:{scope.pk}"


def forget_name(scope: Scope) -> None:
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
