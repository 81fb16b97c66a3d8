import time
from contextlib import suppress

from django_q.tasks import async_task

from accounts.jobs import SLICE_SECONDS
from accounts.models import Scope
from accounts.turns import Turns
from core.database import try_lock
from core.schedules import Every
from facts import search_index
from facts.models import Fact, SearchEntry
from inference.embedding import ModelUnavailable
from memories.vectors import backlog
from memories.vectors.current import current_model

SCHEDULES = [
    Every(1, "facts.tasks.index_facts", "Index facts that cannot be searched yet"),
]

BATCH_ENTRIES = 1_000
BATCH_PASSAGES = 128

_turns = Turns()


def index_facts() -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    with try_lock("fact search") as ours:
        more = ours and Fact.objects.exists() and _turns.take(_teams_waiting(), _index_batch_of, deadline)
    if more:
        async_task("facts.tasks.index_facts")


def _teams_waiting() -> set[int]:
    lacking = [search_index.lacking_words(Fact.objects.all()), SearchEntry.objects.exclude(model_id=current_model().pk)]
    return {team_id for rows in lacking for team_id in rows.values_list("team", flat=True).distinct()}


def _index_batch_of(team_id: int) -> bool:
    """Whether it may have more. Words come before vectors."""
    scopes = Scope.objects.filter(team=team_id)
    if search_index.index_words(Fact.objects.filter(scope__in=scopes), BATCH_ENTRIES):
        return True
    # The loader has logged why a model is unavailable, and the schedule tries again.
    with suppress(ModelUnavailable):
        encoder = backlog.worker_encoder()
        lacking = search_index.lacking_vectors(encoder).filter(scope__in=scopes)
        passages = list(lacking.values_list("pk", "passage")[:BATCH_PASSAGES])
        search_index.index_vectors(encoder, passages)
        return bool(passages)
    return False
