"""Erasure of a subject from one scope's records, which needs a transaction, and from what lies in no scope: the
audit log, jobs, receipts, labels and failed tasks.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db.models import Q, QuerySet
from django.utils import timezone
from django_q.models import Task

from accounts import jobs
from accounts.access import Actor, open_scopes
from accounts.models import AuditEvent, Invitation, Key, Level, LlmUsage, Principal, Receipt, Scope, Team
from core.ids import parse_id
from erase import procedure, purge
from erase.mentions import Mentions, with_texts_changed
from erase.subject_search import Hit, SubjectSearch, naming
from facts import erase as facts
from facts.models import Assertion, Entity, Name, SearchEntry
from memories import hooks
from memories.attention import digests
from memories.models import Association, ClearedTurns, Discard, Memory, Reflection, Slot, SourceWeight
from procedures.models import Procedure
from transfer.models import Upload

# No scope can have this name, so a key that was pinned to one that never came to be reaches nothing.
DEAD_PIN = "erased:0"


def erase_memories(search: SubjectSearch, after: int) -> int | None:
    """One batch, of those with a higher id. Returns the id to go on from, if there were any."""
    if not (ids := list(islice(_erasable(search.memories(Q(pk__gt=after))), purge.BATCH_MEMORIES))):
        return None
    purge.purge(purge.hold(lambda: list(_erasable(search.memories(Q(pk__in=ids))))))
    return ids[-1]


def erase_the_rest(actor: Actor, search: SubjectSearch, scope: Scope, mentions: Mentions) -> None:
    """After the memories, so that summaries have been rebuilt without them, and only what is left of them goes."""
    if not actor.may(Level.WRITE, scope.pk):
        return
    purge.purge(purge.hold(lambda: list(_erasable(search.summaries()))))
    open_scopes([scope])
    _drop_digest_entries(search, mentions)

    found = list(search.facts())
    facts.forget_assertions(Assertion.objects.filter(pk__in=list(_erasable(found, "facts", "relations"))))
    Entity.objects.filter(pk__in=list(_erasable(found, "entities"))).delete()
    aliases = Name.objects.filter(pk__in=list(_erasable(found, "aliases")))
    renamed = aliases.values("entity")
    SearchEntry.objects.filter(Q(slot__entity__in=renamed) | Q(slot__object__in=renamed)).delete()
    aliases.delete()
    # An entry can outlive the spelling that it was made of. Searching makes it anew.
    stale = naming(SearchEntry.objects.filter(scope=scope), ["passage", "category"], mentions, "pk")
    SearchEntry.objects.filter(pk__in=[pk for (pk,) in stale]).delete()

    for each in Procedure.objects.filter(pk__in=list(_erasable(search.procedures()))).select_for_update(no_key=True):
        procedure.blank_name(each, mentions)

    found = list(search.notes())
    for model, kind in ((Reflection, "reflections"), (Discard, "discards"), (Association, "lexicon_links")):
        model._default_manager.filter(pk__in=list(_erasable(found, kind))).delete()
    _blank_slots(list(_erasable(found, "working_memory")), mentions)
    cleared = ClearedTurns.objects.filter(scope=scope)
    if actor.may(Level.MANAGE, scope.pk):
        description = mentions.blank(scope.description)[: Scope.description.field.max_length]
        Scope.objects.filter(pk=scope.pk).update(description=description)
    else:
        cleared = cleared.filter(owner=actor.principal)
    cleared.filter(pk__in=[pk for (pk,) in naming(cleared, ["session"], mentions, "pk")]).delete()


def _drop_digest_entries(search: SubjectSearch, mentions: Mentions) -> None:
    for digest in Memory.objects.filter(pk__in=list(_erasable(search.digests()))).select_for_update(no_key=True):
        heading, *entries = digest.content.splitlines()
        digests.rewrite(digest, [heading, *(line for line in entries if not mentions.are_in(line))], timezone.now())
        hooks.announce([digest.pk])
    # Anybody can give a memory the tag of a digest, and the name in any field.
    purge.purge(purge.hold(lambda: list(_erasable(search.digests()))))


def _blank_slots(ids: list[int], mentions: Mentions) -> None:
    # A reflection on a slot quotes it, perhaps cut short within the name.
    Reflection.objects.filter(slot__in=ids).delete()
    for slot in Slot.objects.filter(pk__in=ids):
        if mentions.are_in(slot.session):
            slot.delete()
        else:
            slot.content = mentions.blank(slot.content)
            slot.save(update_fields=["content"])


def _erasable(hits: Iterable[Hit], *kinds: str) -> Iterator[int]:
    return (hit.pk for hit in hits if hit.may_erase and (not kinds or hit.kind in kinds))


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
    _rewrite(Team.objects.filter(pk=team.pk), ["llm_instructions"], mentions, mentions.blank)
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
