from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect

from core import limits
from core.errors import Invalid, NotFound
from dashboard.errors import in_plain_words
from dashboard.page_request import SUGGESTED_SCOPES, PageRequest
from dashboard.views import action, page
from transfer.exporter.download import FORMATS, download
from transfer.serializers import ExportQuery
from web.fields import Choice, Input, Text


class RefusedExportQuery(Input):
    typed = Text(limits.NAME_CHARS, required=False)
    format = Choice(list(FORMATS), default="jsonl")


def export_form(visit: PageRequest) -> HttpResponse:
    names = visit.actor.scopes().order_by("-parent", "name").values_list("name", flat=True)
    asked = visit.query(RefusedExportQuery)
    refusal = _refusal(visit, asked["typed"]) if "typed" in asked else ""
    return visit.render("data/export.html", names=names[:SUGGESTED_SCOPES], shows_export=True, refusal=refusal, **asked)


def _refusal(visit: PageRequest, scope: str) -> str:
    try:
        visit.actor.scopes_to_read([scope], field="scope")
    except (Invalid, NotFound) as problem:
        return in_plain_words(problem)
    return ""


exports = page(export_form)


@action
def export(visit: PageRequest) -> Any:
    """A POST, because the audit log records it."""
    asked = visit.form(ExportQuery)
    name = asked.get("format", "jsonl")
    try:
        return download(visit.actor, asked.get("scope"), name)
    except (Invalid, NotFound):
        if visit.request.headers.get("HX-Request") or not asked.get("scope"):
            raise
        # A download cannot go through htmx, so the browser is sent back to the form, which says why.
        return redirect(visit.url("data-export", typed=asked["scope"][0], format=name))
