from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import MD5
from pgvector.django import HalfVectorField

from accounts.access import ScopedQuerySet
from facts.models.entities import Scoped
from facts.models.timelines import Slot


class SearchEntry(Scoped):
    """The words and the vector of one value of a slot, shared by all the facts that have it. It can be made again."""

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="search_entries", db_index=False)
    value_digest = models.CharField(max_length=32, db_collation="C")
    category = models.TextField(blank=True)
    terms = ArrayField(models.TextField(), null=True, help_text="Null once the entity's names have changed.")
    passage = models.TextField(help_text="What the vector is made of.")
    # No foreign key: a model's row goes when it is replaced, and these vectors are then simply made anew.
    model_id = models.IntegerField(null=True)
    vector = HalfVectorField(null=True)
    secrets_version = models.PositiveSmallIntegerField(db_default=0, help_text="Of the recogniser that masked it.")

    objects = ScopedQuerySet["SearchEntry"].as_manager()

    class Meta:
        verbose_name_plural = "search entries"
        constraints = [models.UniqueConstraint("slot", "value_digest", MD5("category"), name="search_entry_once")]

    def __str__(self) -> str:
        return f"Search entry of {self.slot_id}"
