"""Reindexing after the last line, which makes again what an export leaves out. Each call does a little, and says if
more is left.
"""

from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models import Q

from accounts import events
from accounts.access import Actor, lock_scope
from accounts.models import Level, Scope
from facts import search_index as fact_index
from facts.models import Fact, SearchEntry, Slot
from facts.rebuild import rebuild
from inference.embedding import ModelUnavailable
from language import quotes
from memories.models import LexiconProgress, Memory
from memories.vectors import backlog
from procedures import search_index as procedure_index
from procedures.models import Entry, Procedure
from transfer.restore import misplaced

BATCH_SLOTS = 200
BATCH_PASSAGES = 128
BATCH_PROCEDURES = 10


def step(actor: Actor, state: dict[str, Any]) -> bool:
    scope_ids = list(actor.scopes(Level.WRITE).filter(pk__in=state["scopes"]).values_list("pk", flat=True))
    facts = Fact.objects.filter(scope__in=scope_ids)
    if _rebuild_timelines(scope_ids, state) or fact_index.index_words(facts, BATCH_SLOTS):
        return True
    if _find_known_failures(scope_ids, state):
        return True
    # Without the model, words find everything, and the schedules make the vectors once it is back.
    with suppress(ModelUnavailable):
        encoder = backlog.worker_encoder()
        if batch := backlog.next_batch(backlog.pending().filter(scope__in=scope_ids)):
            backlog.embed_batch(encoder, batch)
            return True
        if passages := list(fact_index.lacking_vectors(encoder, facts).values_list("pk", "passage")[:BATCH_PASSAGES]):
            fact_index.index_vectors(encoder, passages)
            return True
        if procedure_index.index_vectors(encoder, Entry.objects.filter(scope__in=scope_ids), BATCH_PASSAGES):
            return True
    if state["kinds"].get("memories") or state["moved"]:
        # The lexicon reads on from the last change that it saw, and these memories were changed before that.
        LexiconProgress.objects.filter(scope__in=scope_ids).delete()
    # The file's facts, links and summaries may come from a secret or a quoted block. The rescan draws them again.
    suspect = ~Q(secret_kinds=[]) | Q(content__regex=quotes.TRACE_PATTERN)
    Memory.objects.filter(suspect, team=actor.team, scope__in=scope_ids).update(secrets_version=0)
    misplaced.drop_vacated(actor, state["vacated"])
    return False


def share_done(state: dict[str, Any]) -> float:
    """By the vectors that are made, which take most of the time."""
    memories, facts = backlog.pending(), Fact.objects.filter(scope__in=state["scopes"])
    entries = SearchEntry.objects.filter(scope__in=state["scopes"], model_id=None)
    left = (
        memories.filter(scope__in=state["scopes"]).count() + fact_index.lacking_words(facts).count() + entries.count()
    )
    total = state["kinds"].get("memories", 0) + state["kinds"].get("facts", 0)
    return max(1 - left / total, 0) if total else 0


def _find_known_failures(scope_ids: list[int], state: dict[str, Any]) -> bool:
    later = Procedure.objects.filter(scope__in=scope_ids, pk__gt=state.get("indexed_up_to", 0)).order_by("pk")
    ids = list(later.values_list("pk", flat=True)[:BATCH_PROCEDURES])
    for pk in ids:
        procedure_index.index_again(pk)
        state["indexed_up_to"] = pk
    return bool(ids)


def _rebuild_timelines(scope_ids: list[int], state: dict[str, Any]) -> bool:
    later = Slot.objects.filter(scope__in=scope_ids, pk__gt=state.get("rebuilt_up_to", 0)).order_by("pk")
    slots = list(later.values_list("pk", "scope")[:BATCH_SLOTS])
    for scope_id in {scope_id for _, scope_id in slots}:
        with transaction.atomic():
            lock_scope(Scope(pk=scope_id))
            rebuild([pk for pk, of in slots if of == scope_id], restoring=True)
            events.scopes_changed([scope_id])
    if slots:
        state["rebuilt_up_to"] = slots[-1][0]
    return bool(slots)
