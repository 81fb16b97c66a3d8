"""Deleting memories with every trace of them. Call these in a transaction. The caller checks access and audits."""

from collections.abc import Callable, Sequence

from django.db.models import Exists, OuterRef
from django.db.models.functions import Collate

from accounts import events
from accounts.models import Scope
from brainkeep.erase import lineages, summaries
from brainkeep.erase.quotes import Wording
from facts import erasing as facts
from facts.models import Assertion
from memories import attention, indexing, reflections
from memories.attention import digests
from memories.lexicon import traces as lexicon
from memories.models import AssociationSource, ClearedTurns, Memory, Slot, Usage

# Few enough that the scope's writers never wait long.
BATCH_MEMORIES = 200


def hold(choose: Callable[[], Sequence[int]]) -> list[Memory]:
    """The chosen memories, locked with every scope that holds a trace of them.

    `choose` is asked again under the locks, since the answer may have changed while we waited for them.
    """
    locked: set[int] = set()
    while wanted := _scopes_with_traces(ids := choose()) - locked:
        # In the order of `open_scopes`, whatever the database's collation.
        in_order = Scope.objects.filter(pk__in=wanted).order_by(Collate("name", "C"))
        list(in_order.select_for_update(no_key=True).values_list("pk"))
        locked |= wanted
    # A recall locks the uses and then the memory, and so must we.
    list(Usage.objects.filter(pk__in=ids).order_by("pk").select_for_update().values_list("pk"))
    # The full lock keeps a write in another scope from citing them meanwhile.
    return list(Memory.objects.filter(pk__in=ids).order_by("pk").select_for_update(of=["self"]).select_related("scope"))


def purge(memories: Sequence[Memory]) -> None:
    """Of memories that `hold` gave."""
    if not memories:
        return
    ids = [memory.pk for memory in memories]
    retelling = list(Memory.objects.filter(pk__in=summaries.retelling(ids)).select_related("scope"))
    events.scopes_changed(_scopes_with_traces(ids))
    rewritten_digests = []
    for scope, own in _by_scope(memories).items():
        rewritten_digests += _forget_in_attention(scope, own)
        _drop_quoting_slots(scope, own)
    # What was drawn from a summary may have come from the erased. Sleep draws the rest again.
    for scope, own in _by_scope([*memories, *retelling, *rewritten_digests]).items():
        lexicon.forget_traces(scope, own)
        reflections.forget_traces(scope, own)
    facts.forget_sources([*memories, *retelling])
    lineages.bridge(memories[0].team_id, set(ids))
    indexing.remove_postings(ids)
    Memory.objects.filter(pk__in=ids).only("pk").delete()
    summaries.rewrite_without(memories, [memory.pk for memory in retelling])
    _drop_empty_sessions(memories)


def _scopes_with_traces(memory_ids: Sequence[int]) -> set[int]:
    """A memory that was moved has left some behind."""
    ids = {*memory_ids, *summaries.retelling(memory_ids)}
    return {
        *Memory.objects.filter(pk__in=ids).values_list("scope", flat=True),
        *Assertion.objects.filter(source__in=ids).values_list("scope", flat=True),
        *AssociationSource.objects.filter(memory__in=ids).values_list("association__scope", flat=True),
    }


def _by_scope(memories: Sequence[Memory]) -> dict[Scope, list[Memory]]:
    grouped: dict[Scope, list[Memory]] = {}
    for memory in memories:
        grouped.setdefault(memory.scope, []).append(memory)
    return grouped


def _forget_in_attention(scope: Scope, memories: Sequence[Memory]) -> list[Memory]:
    """Returns the digests that lost an entry."""
    revisions = digests.of_scope(scope).values_list("pk", "revision")
    before = set(revisions.all())
    attention.forget_traces(scope, memories)
    changed = [pk for pk, _ in before - set(revisions.all())]
    return list(Memory.objects.filter(pk__in=changed).select_related("scope"))


def _drop_quoting_slots(scope: Scope, memories: Sequence[Memory]) -> None:
    if slots := list(Slot.objects.filter(scope=scope).values_list("pk", "content")):
        wording = Wording(memory.content for memory in memories)
        Slot.objects.filter(pk__in=[pk for pk, content in slots if wording.is_quoted_by(content)]).delete()


def _drop_empty_sessions(erased: Sequence[Memory]) -> None:
    """A session's name can say as much as its turns."""
    turns = Memory.objects.filter(scope=OuterRef("scope"), session=OuterRef("session")).exclude(session="")
    scopes, sessions = {memory.scope_id for memory in erased}, {memory.session for memory in erased}
    ClearedTurns.objects.filter(~Exists(turns), scope__in=scopes, session__in=sessions).delete()
