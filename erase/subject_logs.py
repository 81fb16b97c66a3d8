"""Erasure of a subject's name from what lies in no scope: the audit log, jobs, receipts, labels and failed tasks."""

from collections.abc import Callable, Sequence
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db.models import Q, QuerySet
from django_q.models import Task

from accounts import jobs
from accounts.access import Actor
from accounts.models import AuditEvent, Invitation, Key, LlmUsage, Principal, Receipt, Scope
from core.ids import parse_id
from erase.mentions import Mentions, with_texts_changed
from erase.subject_search import naming
from memories.models import SourceWeight
from transfer.models import Upload

# No scope can have this name, so a key that was pinned to one that never came to be reaches nothing.
DEAD_PIN = "erased:0"


def blank_name(actor: Actor, mentions: Mentions) -> None:
    """In a transaction. An admin reaches the whole team's rows, and anybody else their own."""
    team, is_admin = actor.team, actor.is_admin and not actor.pins
    standing = set(team.scopes.values_list("name", flat=True))

    def blank(text: str) -> str:
        # The log must go on saying who did what in the scopes that still exist.
        return text if text.removesuffix("/*") in standing or parse_id(text) else mentions.blank(text)

    def blank_pin(pin: str) -> str:
        return DEAD_PIN if pin not in standing and mentions.are_in(pin.partition("/")[2]) else pin

    def blank_sub_scope(text: str) -> str:
        return blank(text) if "/" in text else text

    ended = jobs.visible_jobs(actor).exclude(state__in=jobs.OPEN_STATES)
    Upload.objects.filter(job__in=ended).delete()
    _rewrite(ended, ["plan", "result", "error"], mentions, blank)
    own = Q() if is_admin else Q(principal=actor.principal)
    _rewrite(Receipt.objects.filter(own, team=team), ["outcome"], mentions, blank)
    keys = Key.objects.filter(own, principal__team=team)
    if actor.pins and actor.key:
        keys = keys.filter(pk=actor.key.pk)
    _rewrite(keys, ["label"], mentions, mentions.blank)
    _rewrite(keys, ["pinned_scopes"], mentions, blank_pin)
    _blank_tasks(mentions)
    events = AuditEvent.objects.filter(team=team)
    if not is_admin:
        _rewrite(events.filter(who=actor.principal.handle), ["details"], mentions, blank_sub_scope)
        return
    _rewrite(events, ["details"], mentions, blank)
    _rewrite(Invitation.objects.filter(team=team), ["label"], mentions, mentions.blank)
    _rewrite(Principal.objects.filter(team=team), ["description"], mentions, mentions.blank)
    _rewrite(LlmUsage.objects.filter(team=team), ["last_failure"], mentions, mentions.blank)
    weights = SourceWeight.objects.filter(team=team)
    weights.filter(pk__in=[pk for (pk,) in naming(weights, ["name"], mentions, "pk")]).delete()
    of_keys = Q(content_type__model="key", object_id__in=[str(pk) for pk in keys.values_list("pk", flat=True)])
    by_members = Q(user__in=team.principals.values("user"))
    _rewrite(LogEntry.objects.filter(of_keys | by_members), ["object_repr"], mentions, blank)


def names_that_stay(actor: Actor, mentions: Mentions) -> list[str]:
    """The members, agents and named scopes, among those that the actor may read, that bear the name."""
    names = actor.scopes().filter(kind__in=[Scope.Kind.OWN, Scope.Kind.NAMED]).values_list("name", flat=True)
    return sorted(name for name in names if mentions.are_in(name.rpartition(":")[2]))


def _rewrite(rows: QuerySet[Any], fields: Sequence[str], mentions: Mentions, change: Callable[[str], str]) -> None:
    for pk, *values in list(naming(rows, fields, mentions, "pk", *fields)):
        changed = dict(zip(fields, with_texts_changed(values, change), strict=True))
        for name, value in changed.items():
            if isinstance(value, str) and (room := rows.model._meta.get_field(name).max_length):
                changed[name] = value[:room]
        rows.model._base_manager.filter(pk=pk).update(**changed)


def _blank_tasks(mentions: Mentions) -> None:
    """Tasks are given ids alone, but the traceback of one that failed can say anything."""
    for pk, result in Task.objects.values_list("pk", "result"):
        if result is not None and mentions.are_in(str(result)):
            Task.objects.filter(pk=pk).update(result=mentions.blank(str(result)))
