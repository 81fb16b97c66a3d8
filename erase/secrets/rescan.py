"""The secret rescan: scanning the memories that an earlier recogniser read, or none, and deriving anew from those that
hold a secret.
"""

from django.db import transaction
from django.db.models import F, Q

from accounts import events
from context.models import ProfileEntry
from erase import purge
from facts import erase as facts
from facts.models import Assertion
from language.masking import MASK, masking, secrets_in
from language.quotes import holds_quotes
from language.secrets import VERSION
from language.terms import count_terms
from memories import consolidation, hooks, keyword_index
from memories.models import Association, Memory, Reflection, Summary
from memories.upkeep.summaries import rebuild_summaries
from memories.vectors import Embedded, save_vectors
from memories.vectors.chunks import drop_vectors
from sleep.reflections import leads

SLICE_MEMORIES = 200


def rescan_slice() -> bool:
    """Whether there was any to scan."""
    unscanned = Memory.objects.filter(secrets_version__lt=VERSION)
    memories = list(unscanned.defer("terms").order_by("secrets_version")[:SLICE_MEMORIES])
    affected = [
        memory.pk for memory in memories if memory.secret_kinds or secrets_in(memory) or holds_quotes(memory.content)
    ]
    plain = unscanned.filter(pk__in=[memory.pk for memory in memories]).exclude(pk__in=affected)
    with transaction.atomic():
        # Never waiting, this cannot deadlock with a writer. What it skips comes again.
        free = list(plain.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
        unscanned.filter(pk__in=free).update(secrets_version=VERSION)
    for pk in affected:
        _derive_anew(pk)
    return bool(free or affected)


@transaction.atomic
def _derive_anew(memory_id: int) -> None:
    for memory in purge.hold(lambda: [memory_id]):
        whole = terms_of(memory)
        with masking():
            hidden = whole - terms_of(memory)
        drop_traces(memory, hidden)
        # A fact from a quoted block may have no word of its own, so all lapse, and sleep reads the rest again.
        is_quoting = holds_quotes(memory.content)
        memory.revision += is_quoting
        keyword_index.save_reindexed(memory, ["revision"])
        hooks.announce([memory.pk] if is_quoting else [])
        drop_vectors(memory)
        save_vectors([memory], Embedded())
        consolidation.mark([memory.pk])
        leads.read_again([memory.pk])
        # A summary may have cut the secret in half. No memory has the revision 0, so it is written again.
        Summary.objects.filter(member_ids__contains=[memory.pk], written_revision=F("memory__revision")).update(
            revisions=[0]
        )
        rebuild_summaries([memory.pk])
        events.scopes_changed([memory.scope_id])


def drop_traces(memory: Memory, hidden: set[str]) -> None:
    """Delete the facts, lexicon links, profile entries and reflections with a hidden term, of a held memory.

    The others stay, with what people have decided about them.
    """

    def tells(*texts: str | None) -> bool:
        return not hidden.isdisjoint(count_terms(MASK.sub(" ", "\n".join(filter(None, texts)))))

    said = Assertion.objects.filter(source=memory)
    words = said.values_list("pk", "value", "slot__key", "slot__entity__name", "slot__object__name")
    facts.forget_assertions(said.filter(pk__in=[pk for pk, *texts in words if tells(*texts)]))
    # A link cites only a few of the memories that taught it.
    learned = Q(scope=memory.scope_id, kind__in=[Association.Kind.LEARNED, Association.Kind.REMOVED])
    links = Association.objects.filter(learned | Q(sources__memory=memory), team=memory.team_id)
    told = [pk for pk, *texts in links.values_list("pk", "term", "related") if tells(*texts)]
    Association.objects.filter(pk__in=told).delete()
    quoted = ProfileEntry.objects.filter(source=memory)
    quoted.filter(pk__in=[pk for pk, text in quoted.values_list("pk", "text") if tells(text)]).delete()
    thoughts = Reflection.objects.filter(sources__memory=memory).values_list("pk", "text", "gist")
    # One that was cut short may end in part of a secret, which is no word of it.
    told = [pk for pk, text, gist in thoughts if hidden.intersection(gist) or tells(text) or "…" in text]
    Reflection.objects.filter(pk__in=told).delete()


def terms_of(memory: Memory) -> set[str]:
    return set(count_terms("\n".join([memory.title, memory.content, *memory.tags])))
