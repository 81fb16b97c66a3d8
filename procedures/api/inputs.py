"""Request parsing that the views of procedures share, with the lookup by slug."""

from collections.abc import Callable

from core.errors import NotFound
from procedures.lookup import find_procedure
from procedures.models import Procedure
from procedures.search_index import embed_now
from procedures.serializers import named_scope
from web.endpoint import Call


def named_procedure(call: Call, slug: str) -> Procedure:
    return find_procedure(call.actor, slug, named_scope(call))


def change_once(call: Call, change: Callable[[], Procedure]) -> Procedure:
    """Write under the request's Idempotency-Key, and make the outcome findable by its meaning."""
    uid = call.once(lambda: str(change().uid))
    if (procedure := Procedure.objects.visible_to(call.actor).filter(uid=uid).first()) is None:
        raise NotFound("The procedure has since been moved or erased.")
    embed_now(procedure.pk)
    return procedure
