"""Search indexes. All of them can be made again from the memories."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Func, Q
from django.db.models.functions import Now
from pgvector.django import HalfVectorField

from accounts.models import Scope, Team
from language.terms import TERM_CHARS
from memories.models.episodes import Memory


class Posting(models.Model):
    """One term of one live memory. The primary key also carries `count` and `length`, so BM25 reads nothing else.

    There are no foreign keys, which would cost more than the row: `keyword_index.remove_postings` deletes these.
    """

    pk = models.CompositePrimaryKey("team_id", "term", "scope_id", "memory_id")
    memory_id = models.BigIntegerField()
    team_id = models.IntegerField()
    scope_id = models.IntegerField()
    count = models.IntegerField()
    length = models.IntegerField()
    term = models.CharField(max_length=TERM_CHARS, db_collation="C")

    def __str__(self) -> str:
        return f"{self.term} in {self.memory_id}"


class EmbeddingModel(models.Model):
    """A model that has vectors here, or is about to. Recall uses the current one's alone."""

    id = models.AutoField(primary_key=True)
    name = models.TextField()
    weights = models.CharField(
        max_length=64, blank=True, db_default="", help_text="A digest. A retrained model is another model."
    )
    dimensions = models.PositiveIntegerField(null=True, help_text="Unknown until the model has loaded once.")
    is_current = models.BooleanField(default=False)
    current_since = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["is_current"], condition=Q(is_current=True), name="one_current_model"),
            models.UniqueConstraint(fields=["name", "weights"], name="embedding_model_once"),
        ]

    def __str__(self) -> str:
        return self.name

    def has_other_weights(self, weights: str) -> bool:
        return bool(weights and self.weights) and weights != self.weights


class Chunk(models.Model):
    """The vector of a memory, or of a piece of a long one. Each model gets a partial HNSW index when it first loads."""

    team = models.ForeignKey(Team, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    scope = models.ForeignKey(Scope, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    model = models.ForeignKey(EmbeddingModel, models.DO_NOTHING, related_name="+", db_index=False)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="chunks", db_index=False)
    position = models.IntegerField()
    vector = HalfVectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "model", "position"], name="chunk_once")]
        indexes = [models.Index(fields=["scope", "model"], name="chunk_of_scope")]

    def __str__(self) -> str:
        return f"Chunk {self.position} of {self.memory_id}"


class PendingVector(models.Model):
    """A memory that the current model has yet to embed."""

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="+")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    scope = models.ForeignKey(Scope, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Pending vector of {self.memory_id}"


class Change(models.Model):
    """The change log that keeps the search cache true. Triggers write it, so no way of writing can leave it out.

    It holds only ids, and no foreign keys: an erase is a change too, and must stay on record.
    """

    team = models.IntegerField()
    scope = models.IntegerField()
    kind = models.CharField(max_length=10)
    keys = ArrayField(models.BigIntegerField())
    xid = models.BigIntegerField(db_default=Func(template="pg_current_xact_id()::text::bigint"))
    at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = [models.Index(fields=["team", "kind", "xid"], name="change_since")]

    def __str__(self) -> str:
        return f"Change {self.pk}"
