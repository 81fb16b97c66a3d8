"""Importing a file, and what became of the last ones."""

from django.http import HttpResponse
from rest_framework import serializers

from accounts.jobs import visible_jobs
from brainkeep.dashboard.pages.data.exports import export_form
from brainkeep.dashboard.views import Done, action, page
from brainkeep.dashboard.visit import Visit
from brainkeep.transfer.api import NewImport
from brainkeep.transfer.importing import job
from brainkeep.transfer.importing.staging import OWN_FORMAT, format_names
from brainkeep.transfer.models import Upload
from core import limits
from core.api.fields import Input
from core.text import clean

RECENT = 10
SHOWN_SCOPES = 6
_FORMAT_LABELS = {
    OWN_FORMAT: "Brainkeep export",
    "markdown": "Markdown notes",
    "runbook": "Markdown runbook",
    "csv": "CSV",
    "jsonl": "JSON lines",
    "cognitive-brain": "cognitive-brain database",
    "muninn": "Muninn export",
    "mcp": "MCP memory file",
    "mem0": "mem0 export",
    "chatgpt": "ChatGPT export",
    "claude": "Claude export",
}


class ImportChoice(Input):
    job = serializers.UUIDField(required=False)


@page
def imports(visit: Visit) -> HttpResponse:
    if not visit.may_write:
        return export_form(visit)
    jobs = visible_jobs(visit.actor).filter(kind=job.IMPORT_JOB).select_related("principal").defer("plan")
    if chosen := visit.query(ImportChoice).get("job"):
        jobs = jobs.filter(pk=chosen)
    recent = list(jobs.order_by("-created_at")[:RECENT])
    # A file's name can tell of its content, so it goes with the upload when the job ends.
    names = dict(Upload.objects.filter(job__in=recent).values_list("job", "name"))
    rows = [
        {
            "job": each,
            "title": names.get(each.pk) or ", ".join(map(_label, result["formats"])) or "A file",
            "kinds": sorted(result["kinds"].items()),
            "scopes": list(result["scopes"])[:SHOWN_SCOPES],
            "more_scopes": max(len(result["scopes"]) - SHOWN_SCOPES, 0),
            "is_unread": each.state in ("done", "failed")
            and result["problem_count"]
            and not result["imported"] + result["skipped"] + result["already_there"],
            "left_out": result["skipped"] - result["already_there"],
        }
        for each in recent
        if (result := each.result)
    ]
    formats = [(name, _label(name)) for name in format_names()]
    return visit.render("data/import.html", rows=rows, chosen=chosen, formats=formats, most_bytes=limits.UPLOAD_BYTES)


@action
def start(visit: Visit) -> Done:
    options = visit.form(NewImport, **visit.request.FILES.dict())
    file = options.pop("file")
    job.start(visit.actor, clean(file.name), file, file.size, options)
    return Done("The dry run has started." if options["dry_run"] else "The import has started.")


def _label(name: str) -> str:
    return _FORMAT_LABELS.get(name, name)
