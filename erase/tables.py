"""The tables that hold a scope's records. They come from Django's registry, so a new one needs no entry here."""

from collections import Counter
from collections.abc import Collection
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db.models import Model, QuerySet

from accounts.models import Grant, Scope
from facts.links import spoken_of
from facts.models import Entity, Fact
from memories.models import Posting

# Grants say who may use a scope that stays. Postings have no index by scope, and go with their memories.
_LEFT_OUT = (Grant, Posting)
_USERS_WORDS = {
    "memories.memory": "memories",
    "memories.slot": "working_memory",
    "memories.reflection": "reflections",
    "memories.association": "lexicon_links",
    "memories.discard": "discards",
    "procedures.procedure": "procedures",
    "procedures.run": "procedure_runs",
}


def has_scope(model: type[Model]) -> bool:
    return any(field.attname == "scope_id" for field in model._meta.concrete_fields)


@cache
def scoped_models() -> list[type[Model]]:
    """Each before those that it refers to, so that deleting a slice cascades little."""
    models = [model for model in apps.get_models() if has_scope(model) and not model._meta.proxy]
    models = [model for model in models if model not in _LEFT_OUT]
    order: TopologicalSorter[type[Model]] = TopologicalSorter()
    for model in models:
        order.add(model, *(other for other in models if other is not model and _depends(other, model)))
    return list(order.static_order())


def rows_of(model: type[Model], scope: Scope) -> QuerySet[Any]:
    return model._base_manager.filter(scope_id=scope.pk)


def kind_of(model: type[Model]) -> str:
    return model._meta.label_lower


def count_records(scope_ids: Collection[int]) -> Counter[str]:
    """In a user's words. Rows that have none, such as those of an index, count as `other`."""
    counts: Counter[str] = Counter()
    for model in scoped_models():
        counts[_USERS_WORDS.get(kind_of(model), "other")] += model._base_manager.filter(scope_id__in=scope_ids).count()
    known = Fact.objects.filter(scope__in=scope_ids).known()
    counts["facts"], counts["relations"] = known.values_only().count(), known.relations().count()
    counts["entities"] = spoken_of(Entity.objects.filter(scope__in=scope_ids)).count()
    counts["other"] -= counts["facts"] + counts["relations"] + counts["entities"]
    return counts


def _depends(model: type[Model], on: type[Model]) -> bool:
    # A reference that may be empty can close a circle, so it sets no order.
    return any(field.related_model is on and not field.null for field in model._meta.concrete_fields)
