import time
from contextlib import suppress

from django_q.tasks import async_task

from accounts.jobs import SLICE_SECONDS
from core.database import try_lock
from core.schedules import Every
from facts import search_index
from facts.models import Fact, SearchEntry
from inference.embedding import ModelUnavailable
from memories.vectors import backlog

SCHEDULES = [
    Every(1, "facts.tasks.index_facts", "Index facts that cannot be searched yet"),
]

BATCH_ENTRIES = 1_000
BATCH_PASSAGES = 128


def index_facts() -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    # The loader has logged why a model is unavailable, and the schedule tries again.
    with suppress(ModelUnavailable), try_lock("fact search") as ours:
        while ours and (search_index.index_words(Fact.objects.all(), BATCH_ENTRIES) or _embed_batch()):
            if time.monotonic() > deadline:
                async_task("facts.tasks.index_facts")
                return


def _embed_batch() -> bool:
    """Whether there was any to embed."""
    if not SearchEntry.objects.exists():
        return False
    encoder = backlog.worker_encoder()
    passages = list(search_index.lacking_vectors(encoder).values_list("pk", "passage")[:BATCH_PASSAGES])
    search_index.index_vectors(encoder, passages)
    return bool(passages)
