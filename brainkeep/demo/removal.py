"""Demo removal: erasing a demo team, with whatever has been added to it since. Its members' users stay."""

from django.db import transaction

from accounts.models import Principal, Scope, Team
from brainkeep.demo import cast
from core.database import lock
from core.errors import NotFound
from erase import purge, tables
from memories.models import Memory


@transaction.atomic
def remove(name: str) -> None:
    lock("demo")
    team = cast.find_demo(name)
    if team is None:
        raise NotFound(f"There is no demo team {name!r}.")
    # With a cap, each deletion would add to the ledger that is being deleted.
    Team.objects.filter(pk=team.pk).update(storage_cap_mb=None)
    # The full lock holds off every new row.
    scopes = list(team.scopes.order_by("name").select_for_update())
    oldest = Memory.objects.filter(team=team).order_by("occurred_at", "pk").values_list("pk", flat=True)
    while memories := purge.hold(lambda: list(oldest[: purge.BATCH_MEMORIES])):
        purge.purge(memories)
    for model in tables.scoped_models():
        model._base_manager.filter(scope_id__in=[scope.pk for scope in scopes]).delete()
    for model in cast.team_models():
        if model not in (Scope, Principal):
            model._base_manager.filter(team_id=team.pk).delete()
    team.scopes.exclude(parent=None).delete()
    team.scopes.all().delete()
    team.principals.all().delete()
    Team.objects.filter(pk=team.pk).delete()
