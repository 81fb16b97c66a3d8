"""Lookup of a procedure by the id in an address."""

from core.errors import NotFound
from core.ids import find_by_id
from dashboard.page_request import PageRequest
from procedures.models import Procedure


def procedure_at(visit: PageRequest, uid: str) -> Procedure:
    procedures = Procedure.objects.visible_to(visit.actor).select_related("scope", "author")
    gone = NotFound("There is no such procedure that you may see. It may have been moved or erased.")
    return find_by_id(procedures, uid, gone)
