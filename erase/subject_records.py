"""Erasure of a subject from one scope's records. Call these in a transaction."""

from collections.abc import Iterable, Iterator
from itertools import islice

from django.db.models import Q
from django.utils import timezone

from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from erase import procedure, purge
from erase.mentions import Mentions
from erase.subject_search import Hit, SubjectSearch, naming
from facts import erase as facts
from facts.models import Assertion, Entity, Name, SearchEntry
from memories import hooks
from memories.attention import digests
from memories.models import Association, ClearedTurns, Discard, Memory, Reflection, Slot
from procedures.models import Procedure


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
