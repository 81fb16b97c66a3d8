from typing import Any

from django.http import HttpResponse

from dashboard.page_request import SUGGESTED_SCOPES, PageRequest
from dashboard.views import action, page
from transfer.exporter.download import download
from transfer.serializers import ExportQuery


def export_form(visit: PageRequest) -> HttpResponse:
    names = visit.actor.scopes().order_by("-parent", "name").values_list("name", flat=True)
    return visit.render("data/export.html", names=names[:SUGGESTED_SCOPES], shows_export=True)


exports = page(export_form)


@action
def export(visit: PageRequest) -> Any:
    """A POST, because the audit log records it."""
    asked = visit.form(ExportQuery)
    return download(visit.actor, asked.get("scope"), asked.get("format", "jsonl"))
