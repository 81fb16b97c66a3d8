"""Uploading a file to import."""

import json
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadedfile import UploadedFile
from django.db import OperationalError, connection
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import idempotency, keys
from accounts.api import AcceptedSerializer, accepted
from accounts.rest import Call, bearer_secret, endpoint, scope_field
from brainkeep.transfer.importing import job, uploads
from brainkeep.transfer.importing.staging import format_names
from core.api.bodies import Message
from core.api.fields import Choice, Input
from core.errors import Invalid, Unavailable
from core.text import clean

_HOW = "Send the file as multipart/form-data, as `curl -F file=@notes.csv` does."


class UploadParser(MultiPartParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            parsed = super().parse(stream, media_type, parser_context)
        except (ParseError, SuspiciousOperation):
            raise Invalid.field("file", _HOW) from None
        if len(parsed.files.getlist("file")) > 1:
            raise Invalid.field("file", "Send one file, or several in one ZIP.")
        return parsed


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.Field):
    default_error_messages = {"required": _HOW}

    def to_internal_value(self, data: Any) -> UploadedFile:
        if not isinstance(data, UploadedFile):
            raise serializers.ValidationError(_HOW)
        if not data.size:
            raise serializers.ValidationError("The file is empty.")
        return data


def _flag(help_text: str) -> serializers.BooleanField:
    return serializers.BooleanField(default=False, help_text=help_text)


class NewImport(Input):
    file = UploadField(help_text="One file, or a ZIP of files.")
    format = Choice(format_names(), required=False, help_text="By default it is detected, file by file.")
    scope = scope_field()
    dry_run = serializers.BooleanField(default=False, help_text="Count and check, but write nothing.")
    pool = serializers.BooleanField(default=False, help_text="Put the records of all owners into the one scope.")
    date_order = Choice(["dmy", "mdy"], required=False, help_text="How to read a date such as 03/04/2026.")
    original_scopes = _flag("Restore an export to its own scopes, and use `scope` for other files alone.")
    move = _flag("Move an export's records to their destinations from wherever they lie now.")
    grants = _flag("Restore an export's grants even where they widen somebody's rights. For admins.")
    retention = _flag("Restore an export's retention periods even where they erase memories.")


class Imports(APIView):
    parser_classes = [UploadParser]

    @endpoint("start_import", {202: AcceptedSerializer}, body=NewImport, writes=True)
    def post(self, call: Call) -> Response:
        """Import a file or a ZIP in a job, whose result has `imported`, `skipped` and `problems`."""
        options = dict(call.body)
        file = options.pop("file")

        def start() -> str:
            return str(job.start(call.actor, clean(file.name), file, file.size, options).pk)

        if key := call.request.headers.get("Idempotency-Key"):
            asked = json.dumps(["import", file.name, uploads.fingerprint(file), options], sort_keys=True)
            return accepted(call, idempotency.once(call.actor, key, asked, start))
        return accepted(call, start())


def admit_upload(scope: Message) -> None:
    """Refuse a key that may not write, before its upload is taken in. This runs outside any request."""
    secret = bearer_secret(dict(scope["headers"]).get(b"authorization", b"").decode("latin-1"))
    try:
        keys.admit_early(secret).require_writer()
    except OperationalError:
        raise Unavailable("The database cannot be reached. Try again shortly.") from None
    finally:
        connection.close()


urlpatterns = [path("imports", Imports.as_view())]
