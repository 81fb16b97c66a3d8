"""New words for a memory that the server writes itself, such as a summary or a digest."""

from collections.abc import Mapping

from django.utils import timezone

from memories import indexing
from memories.models import Memory
from memories.vectors import Embedded, save_vectors
from memories.vectors.chunks import drop_vectors


def rewrite(memory: Memory, fields: Mapping[str, object], *, queue_vectors: bool = True) -> None:
    """With the scope locked. No model runs inside a transaction, so the worker makes the new vectors."""
    fields = {"updated_at": timezone.now(), **fields, "revision": memory.revision + 1}
    for name, value in fields.items():
        setattr(memory, name, value)
    indexing.save_reindexed(memory, fields)
    drop_vectors(memory)
    save_vectors([memory], Embedded(), queue=queue_vectors)
