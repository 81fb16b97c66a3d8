"""Re-embedding: moving every memory to another model while the old one goes on serving."""

import logging
import time
from collections.abc import Callable

from django.db.models import Exists, OuterRef

from core.errors import RETRY_AFTER_SECONDS
from core.outages import as_outage, outlast
from memories.models import Chunk, EmbeddingModel, Memory
from memories.vectors import backlog
from memories.vectors.current import drop_former_models, make_current, model_named, open_encoder

logger = logging.getLogger(__name__)

# Long enough for Postgres to restart and recover.
OUTAGE_WAIT_SECONDS = 300


def reembed(name: str, report: Callable[[int, int], None]) -> None:
    """Calls `report(done, total)` after each batch. Run again after an interruption, it does only what is left."""
    # The wait starts with the outage, which may come hours into the work.
    while not _gets_through(name, report):
        outlast(EmbeddingModel.objects.exists, OUTAGE_WAIT_SECONDS)
        time.sleep(RETRY_AFTER_SECONDS)


def _gets_through(name: str, report: Callable[[int, int], None]) -> bool:
    try:
        _reembed(name, report)
    except Exception as error:
        if not (outage := as_outage(error)):
            raise
        logger.warning("Re-embedding is paused, and will go on by itself: %s", outage.message)
        return False
    return True


def _reembed(name: str, report: Callable[[int, int], None]) -> None:
    model = model_named(name)
    # Marks a former model as being built again, so that the worker does not drop it meanwhile.
    EmbeddingModel.objects.filter(pk=model.pk, is_current=False).update(current_since=None)
    encoder = open_encoder(model, backlog.LOAD_WAIT_SECONDS)
    lacking = Memory.objects.filter(~Exists(Chunk.objects.filter(memory=OuterRef("pk"), model=model)))
    total = Memory.objects.count()
    done, last_id = total - lacking.count(), 0
    report(done, total)
    while batch := backlog.next_batch(lacking.filter(pk__gt=last_id)):
        backlog.embed_batch(encoder, batch)
        done, last_id = done + len(batch), batch[-1].pk
        report(done, max(done, total))
    make_current(name)
    # What was written or edited behind the first pass.
    while (batch := backlog.next_batch(backlog.pending())) and _is_current(model):
        backlog.embed_batch(encoder, batch)
    drop_former_models()


def _is_current(model: EmbeddingModel) -> bool:
    return EmbeddingModel.objects.filter(pk=model.pk, is_current=True).exists()
