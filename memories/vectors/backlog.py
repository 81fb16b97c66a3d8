"""Embedding memories: within a request, or from the backlog in small batches that can stop anywhere and go on."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from accounts import events
from core import limits
from core.database import postpone, release_connection
from inference.embedding import ModelUnavailable
from memories.models import Chunk, EmbeddingModel, Memory, PendingVector
from memories.vectors.chunks import Embedded, embed, write_chunks
from memories.vectors.current import Encoder, current_encoder, current_model, hold_current_model, open_encoder

BATCH_MEMORIES = 128
# A few seconds of the model's time.
BATCH_CHARS = 60_000
# Room for a download, within the worker's time-out.
LOAD_WAIT_SECONDS = 120.0


def pending() -> QuerySet[Memory]:
    return Memory.objects.filter(pk__in=PendingVector.objects.values("memory"))


def worker_encoder() -> Encoder:
    return open_encoder(current_model(), LOAD_WAIT_SECONDS)


def next_batch(memories: QuerySet[Memory]) -> list[Memory]:
    batch, chars = [], 0
    for memory in memories.defer("terms", "metadata").order_by("pk")[:BATCH_MEMORIES]:
        batch.append(memory)
        chars += len(memory.content)
        if chars >= BATCH_CHARS:
            break
    return batch


def embed_now(memories: Sequence[Memory]) -> Embedded:
    """As many as a caller can wait for, and none if the model is away. `save_vectors` queues the rest."""
    totals = np.cumsum([len(memory.content) for memory in memories])
    chosen = memories[: int(np.searchsorted(totals, limits.INLINE_EMBEDDING_CHARS, side="right"))]
    if chosen and not postpone(lambda: embed_saved(list(pending().filter(uid__in=[each.uid for each in chosen])))):
        with suppress(ModelUnavailable):
            encoder = current_encoder()
            release_connection()
            return embed(encoder, chosen)
    return Embedded()


def embed_saved(memories: Sequence[Memory]) -> None:
    """For a request that has committed them. If the model is away, the worker catches up."""
    if memories and not postpone(lambda: embed_saved(memories)):
        with suppress(ModelUnavailable):
            embed_batch(current_encoder(), memories)


def embed_batch(encoder: Encoder, batch: Sequence[Memory]) -> None:
    """Give these memories the encoder's vectors. One that changed or went in the meantime is passed over."""
    embedded = embed(encoder, batch)
    with transaction.atomic():
        rows = Memory.objects.filter(pk__in=[memory.pk for memory in batch]).order_by("pk")
        standing = set(rows.select_for_update(no_key=True).values_list("pk", "revision", "scope"))
        unchanged = [memory for memory in batch if (memory.pk, memory.revision, memory.scope_id) in standing]
        is_current = hold_current_model().pk == encoder.model.pk
        is_being_built = EmbeddingModel.objects.filter(pk=encoder.model.pk, current_since=None)
        if not is_current and not is_being_built.exists():
            # The model was replaced while it worked, and its vectors are on their way out.
            return
        Chunk.objects.filter(memory__in=unchanged, model=encoder.model).delete()
        write_chunks(unchanged, embedded)
        if is_current:
            PendingVector.objects.filter(memory__in=unchanged).delete()
            events.scopes_changed(memory.scope_id for memory in unchanged)
