"""Discards: what was not stored stays reviewable for a few days."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.access import Actor, ScopedQuerySet
from accounts.models import Level, Scope
from core.errors import NotFound
from core.ids import find_by_id
from memories import store
from memories.models import Discard

KEPT_FOR = timedelta(days=3)
MOST_PER_SCOPE = 5_000


def reviewable() -> ScopedQuerySet[Discard]:
    return Discard.objects.filter(created_at__gt=timezone.now() - KEPT_FOR).select_related("scope")


def trim(scope: Scope) -> None:
    rows = Discard.objects.filter(scope=scope)
    rows.filter(pk__lte=rows.order_by("-pk").values("pk")[MOST_PER_SCOPE : MOST_PER_SCOPE + 1]).delete()


def expire() -> None:
    Discard.objects.filter(created_at__lte=timezone.now() - KEPT_FOR).delete()


def prepare_rescue(actor: Actor, id: str) -> tuple[Discard, store.Prepared]:
    discard = find_by_id(reviewable().visible_to(actor), id, _gone())
    actor.require(Level.WRITE, discard.scope)
    fields = {"content": discard.content, "occurred_at": discard.occurred_at, "scope": discard.scope.name}
    return discard, store.prepare(actor, [discard.details | fields])


@transaction.atomic
def commit_rescue(actor: Actor, discard: Discard, prepared: store.Prepared) -> store.Stored:
    [stored] = store.commit(actor, prepared)
    # Checked under the scope's lock, or a rescue could bring back what has just been erased.
    if not Discard.objects.filter(pk=discard.pk).delete()[0]:
        raise _gone()
    audit.record(actor, "discard.rescue", discard=discard.uid, memory=stored.memory.uid)
    return stored


def _gone() -> NotFound:
    return NotFound("There is no such discard that you may see. It may have expired, or been rescued already.")
