"""The active embedding model. The database names it, which keeps every process on the same one."""

from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import OperationalError, transaction
from django.utils import timezone
from django_q.tasks import async_task

from core.database import Loader, execute, fetch, lock, release_connection
from inference import embedding
from memories.models import Chunk, EmbeddingModel, PendingVector

# Loading a prepared model takes a second or two. A request does not wait for a download.
REQUEST_WAIT_SECONDS = 20.0
# pgvector's limit for HNSW on halfvec. A wider model is searched exactly.
INDEXED_DIMENSIONS = 4_000
DROP_WAIT_MILLISECONDS = 200

_MODELS = Loader(EmbeddingModel)
_last_used: list[EmbeddingModel] = []


@dataclass(frozen=True)
class Encoder:
    """A loaded model, with the row under which its vectors are filed."""

    model: EmbeddingModel
    embedder: embedding.Embedder


def current_model() -> EmbeddingModel:
    if current := _MODELS.where("is_current"):
        return current[0]
    return make_current(settings.EMBEDDING_MODEL or embedding.DEFAULT_MODEL)


def current_encoder(wait_seconds: float = REQUEST_WAIT_SECONDS) -> Encoder:
    """For a request, which gives its connection back while the model loads. Raises ModelUnavailable."""
    model = current_model()
    if not embedding.is_loaded(model.name):
        release_connection()
    return open_encoder(model, wait_seconds)


def open_encoder(model: EmbeddingModel, wait_seconds: float) -> Encoder:
    """Keeps the connection, and so the locks of a task. A process holds one model at a time."""
    for former in _last_used[:]:
        if former.name != model.name or former.has_other_weights(model.weights):
            embedding.unload(former.name)
    _last_used[:] = [model]
    embedder = embedding.load(model.name, wait_seconds=wait_seconds)
    if model.dimensions is None:
        _make_index(model, embedder.dimensions)
    if model.dimensions != embedder.dimensions or model.has_other_weights(embedder.profile.weights):
        raise embedding.ModelUnavailable(
            f"The embedding model {model.name!r} is no longer the one that made the stored vectors. Put that one back,"
            " or run `brainkeep reembed` to move to the new one."
        )
    if embedder.profile.weights and not model.weights:
        model.weights = embedder.profile.weights
        EmbeddingModel.objects.filter(pk=model.pk, weights="").update(weights=model.weights)
    return Encoder(model, embedder)


def model_named(name: str) -> EmbeddingModel:
    """The row for the weights that go by this name now. Where either side's are unknown, the name decides."""
    weights = embedding.weights_of(name)
    rows = EmbeddingModel.objects.filter(name=name).order_by("-is_current", "-pk")
    known = next((row for row in rows if not row.has_other_weights(weights)), None)
    return known or EmbeddingModel.objects.get_or_create(name=name, weights=weights)[0]


def wanted_model() -> str:
    """The configured model, else the latest one that worked. So a misspelt name does not outlive its setting."""
    worked = EmbeddingModel.objects.exclude(dimensions=None).exclude(current_since=None).order_by("-current_since")
    return settings.EMBEDDING_MODEL or worked.values_list("name", flat=True).first() or embedding.DEFAULT_MODEL


def adopt_configured_model() -> str:
    model = make_current(wanted_model())
    if PendingVector.objects.exists():
        embed_later()
    return model.name


@transaction.atomic
def make_current(name: str) -> EmbeddingModel:
    """Switch, and note what the model has yet to embed. Other models' vectors stay until it has caught up."""
    lock("embedding model")
    model = model_named(name)
    if not model.is_current:
        EmbeddingModel.objects.filter(is_current=True).update(is_current=False)
        model.is_current, model.current_since = True, timezone.now()
        model.save()
        PendingVector.objects.all().delete()
        execute(
            """
            INSERT INTO memories_pendingvector (memory_id, team_id, scope_id)
            SELECT id, team_id, scope_id FROM memories_memory m
            WHERE NOT EXISTS (SELECT FROM memories_chunk WHERE memory_id = m.id AND model_id = %s)
            """,
            [model.pk],
        )
    return model


def hold_current_model() -> EmbeddingModel:
    """The current model, which then cannot change until this transaction ends."""
    # Choosing the very first model takes the lock alone. Two writers who shared it by then would deadlock.
    current_model()
    lock("embedding model", shared=True)
    return current_model()


def embed_later() -> None:
    async_task("memories.tasks.embed_pending")


def drop_former_models() -> None:
    """Once the current model has every vector, those of the models before it go."""
    if current_model().dimensions is None or PendingVector.objects.exists():
        return
    # One that was never current is a `reembed` under way, or waiting to be resumed.
    for model in EmbeddingModel.objects.filter(is_current=False).exclude(current_since=None):
        with transaction.atomic():
            lock("embedding model", shared=True)
            if EmbeddingModel.objects.filter(pk=model.pk, is_current=False).exclude(current_since=None).delete()[0]:
                Chunk.objects.filter(model=model.pk).delete()
    _drop_unused_indexes()


def _drop_unused_indexes() -> None:
    """Dropping one waits for everyone who uses the table, a backup included, and all requests queue behind it.

    So it holds no row meanwhile, and gives up soon. The index is empty by now, and can wait for the next try.
    """
    unused = fetch(
        "SELECT indexname FROM pg_indexes WHERE tablename = 'memories_chunk' AND indexname ~ '^chunk_nearest_[0-9]+$'"
        " AND schemaname = current_schema() EXCEPT SELECT 'chunk_nearest_' || id FROM memories_embeddingmodel"
    )
    for (name,) in unused:
        with suppress(OperationalError), transaction.atomic():
            execute(f"SET LOCAL lock_timeout = '{DROP_WAIT_MILLISECONDS}ms'; DROP INDEX IF EXISTS {name}")


@transaction.atomic
def _make_index(model: EmbeddingModel, dimensions: int) -> None:
    # Of several first writers one updates the row, and the others wait here until its index is made.
    first = EmbeddingModel.objects.filter(pk=model.pk, dimensions=None).update(dimensions=dimensions)
    if first and dimensions <= INDEXED_DIMENSIONS:
        execute(
            f"CREATE INDEX IF NOT EXISTS chunk_nearest_{model.pk:d} ON memories_chunk"
            f" USING hnsw ((vector::halfvec({dimensions:d})) halfvec_ip_ops) WHERE model_id = {model.pk:d}"
        )
    model.dimensions = dimensions
