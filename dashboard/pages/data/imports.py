"""The import page: uploading a file, and what became of the last ones."""

import io
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import IO

from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.db import transaction
from django.http import HttpResponse
from django_htmx.http import reswap, trigger_client_event
from rest_framework import serializers

from accounts.jobs import visible_jobs
from accounts.models import Job
from core import limits
from core.text import clean
from dashboard.page_request import PageRequest
from dashboard.pages.data.exports import export_form
from dashboard.views import ActionResult, action, page
from transfer.importer import file_names, job, uploads
from transfer.importer.records import Source
from transfer.importer.run import sign
from transfer.importer.staging import OWN_FORMAT, format_names, holds_an_export
from transfer.serializers import NewImportSerializer
from web.fields import Input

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
    "claude-code": "Claude Code transcript",
}


class RestoreOptionsSerializer(Input):
    into_scope = serializers.BooleanField(default=False)
    previewed = serializers.CharField(required=False)


class ImportOptionsSerializer(Input):
    job = serializers.UUIDField(required=False)


@page
def imports(visit: PageRequest) -> HttpResponse:
    if not visit.may_write:
        return export_form(visit)
    jobs = visible_jobs(visit.actor).filter(kind=job.IMPORT_JOB).select_related("principal").defer("plan")
    if chosen := visit.query(ImportOptionsSerializer).get("job"):
        jobs = jobs.filter(pk=chosen)
    recent = list(jobs.order_by("-created_at")[:RECENT])
    rows = [
        {
            "job": each,
            "title": result.get("upload", {}).get("name") or ", ".join(map(_label, result["formats"])) or "A file",
            "more_files": result.get("upload", {}).get("file_count", 0) - file_names.LISTED,
            "kinds": sorted(result["kinds"].items()),
            "scopes": list(result["scopes"])[:SHOWN_SCOPES],
            "more_scopes": max(len(result["scopes"]) - SHOWN_SCOPES, 0),
            "is_unread": each.state in ("done", "failed")
            and result["problem_count"]
            and not result["imported"] + result["skipped"] + result["already_there"],
            "notes": result["notes"],
            "withheld": {row["kind"] for row in result.get("settings", []) if not row["restored"]},
            "awaits_restore": "preview" in result and each == recent[0] and each.principal == visit.actor.principal,
            "left_out": result["skipped"] - result["already_there"],
        }
        for each in recent
        if (result := each.result)
    ]
    formats = [(name, _label(name)) for name in format_names()]
    return visit.render("data/import.html", rows=rows, chosen=chosen, formats=formats, most_bytes=limits.UPLOAD_BYTES)


@action
def start(visit: PageRequest) -> ActionResult | HttpResponse:
    """An export is first tried in a dry run, whose report has the button that restores it."""
    options = visit.form(NewImportSerializer, **visit.request.FILES.dict())
    file, choice = options.pop("file"), visit.form(RestoreOptionsSerializer)
    options["original_scopes"] = not choice["into_scope"]
    name = clean(file.name)
    if not holds_an_export(Source(name, file.size, partial(_reopen, file), visit.team.zone)):
        job.start(visit.actor, name, file, file.size, options)
        return ActionResult("The dry run has started." if options["dry_run"] else "The import has started.")
    token = sign(uploads.fingerprint(file), choice["into_scope"] and options.get("scope"), options["move"])
    if choice.get("previewed") == token:
        job.start(visit.actor, name, file, file.size, options | {"dry_run": False})
        return ActionResult("The restore has started.")
    with transaction.atomic():
        asked = options | {"dry_run": True, "grants": False, "retention": False}
        preview = job.start(visit.actor, name, file, file.size, asked)
        Job.objects.filter(pk=preview.pk).update(result=(preview.result or {}) | {"preview": token})
    message = "This is an export. Check where it will go, then press Restore."
    if "HX-Request" not in visit.request.headers:
        return ActionResult(message)
    # Unlike a 204, it leaves the file chosen.
    response = reswap(HttpResponse(status=HTTPStatus.ACCEPTED), "none")
    return trigger_client_event(response, "done", {"message": message})


def _reopen(file: UploadedFile) -> IO[bytes]:
    """A stream that may be closed without ending the upload."""
    if isinstance(file, TemporaryUploadedFile):
        return Path(file.temporary_file_path()).open("rb")
    file.seek(0)
    return io.BytesIO(file.read())


def _label(name: str) -> str:
    return _FORMAT_LABELS.get(name, name)
