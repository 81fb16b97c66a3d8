"""From the id in an address to a procedure."""

from uuid import UUID

from brainkeep.dashboard.visit import Visit
from core.errors import NotFound
from procedures.models import Procedure


def procedure_at(visit: Visit, uid: str) -> Procedure:
    try:
        return Procedure.objects.visible_to(visit.actor).select_related("scope", "author").get(uid=UUID(uid))
    except (ValueError, Procedure.DoesNotExist):
        raise NotFound("There is no such procedure that you may see. It may have been moved or erased.") from None
