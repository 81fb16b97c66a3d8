import time
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone
from django_q.tasks import async_task

from accounts.access import Actor
from accounts.jobs import SLICE_SECONDS, slice_of
from accounts.models import Job
from accounts.turns import Turns
from core.cleanup import drop
from core.database import try_lock
from core.schedules import Every
from inference.embedding import ModelUnavailable
from memories import archive, store, working_memory
from memories.attention import discards, habits
from memories.models import PendingVector, Reflection
from memories.search_cache.store import trim_log
from memories.upkeep import runs
from memories.vectors import backlog
from memories.vectors.current import drop_former_models, embed_later

PAST_REFLECTIONS_KEPT = timedelta(days=365)

SCHEDULES = [
    Every(60, "memories.tasks.expire_attention", "Drop expired discards and faded habits"),
    Every(15, "memories.tasks.drop_expired_slots", "Drop expired slots of working memory"),
    Every(24 * 60, "memories.tasks.drop_old_records", "Drop old runs of upkeep, and reflections that are long past"),
    Every(30, "memories.tasks.trim_change_log", "Drop old entries of the search cache's change log"),
    Every(1, "memories.tasks.embed_pending", "Embed memories that have no vectors yet"),
    Every(60, "memories.tasks.refresh_decay", "Archive memories that have faded"),
]

_embedding_turns = Turns()


def expire_attention() -> None:
    discards.expire()
    habits.expire()


def drop_old_records() -> None:
    runs.expire()
    # Such a thought was about its day, so its row is no longer needed to keep it from being had again.
    drop(Reflection.objects.filter(expires_at__lt=timezone.now() - PAST_REFLECTIONS_KEPT))


def trim_change_log() -> None:
    trim_log()


def refresh_decay() -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    while archive.follow_settings() or archive.refresh_slice():
        if time.monotonic() > deadline:
            async_task("memories.tasks.refresh_decay")
            return


def drop_expired_slots() -> None:
    working_memory.drop_expired()


def embed_pending() -> None:
    # The loader has logged why a model is unavailable, and the schedule tries again.
    with suppress(ModelUnavailable):
        with try_lock("pending vectors") as ours:
            more = ours and _embed_for_a_while()
        if more:
            embed_later()


def _embed_for_a_while() -> bool:
    """Whether any is left."""
    deadline = time.monotonic() + SLICE_SECONDS
    while teams := list(PendingVector.objects.values_list("team", flat=True).distinct()):
        if _embedding_turns.take(teams, _embed_batch_of, deadline) or time.monotonic() > deadline:
            return True
    drop_former_models()
    return False


def _embed_batch_of(team_id: int) -> bool:
    if batch := backlog.next_batch(backlog.pending().filter(team=team_id)):
        backlog.embed_batch(backlog.worker_encoder(), batch)
    return bool(batch)


@slice_of(store.BATCH_JOB)
def embed_stored_batch(job: Job, actor: Actor) -> bool:
    waiting = backlog.pending().filter(pk__in=job.plan["memories"])
    if batch := backlog.next_batch(waiting):
        try:
            backlog.embed_batch(backlog.worker_encoder(), batch)
        except ModelUnavailable:
            # The memories are stored, which is what was asked. Their vectors follow when the model is back.
            job.result = {**(job.result or {}), "degraded": ["vectors"]}
            return True
    left = waiting.count()
    job.progress = 1 - left / max(len(job.plan["memories"]), 1)
    return not left
