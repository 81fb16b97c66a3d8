"""The routes for importing a file and for exporting."""

import json
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import OperationalError, connection
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework.exceptions import ParseError
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import keys
from core.errors import Invalid, Unavailable
from core.text import clean
from transfer.exporter.download import FORMATS, download
from transfer.importer import job, uploads
from transfer.serializers import _HOW, ExportQuery, NewImportSerializer
from web import idempotency
from web.bodies import Message
from web.endpoint import Call, bearer_secret, endpoint
from web.serializers import AcceptedSerializer, accepted

_FILES = {(200, media_type): OpenApiTypes.BINARY for _, media_type, _ in FORMATS.values()}


class UploadParser(MultiPartParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            parsed = super().parse(stream, media_type, parser_context)
        except (ParseError, SuspiciousOperation):
            raise Invalid.field("file", _HOW) from None
        if len(parsed.files.getlist("file")) > 1:
            raise Invalid.field("file", "Send one file, or several in one ZIP.")
        return parsed


class ImportView(APIView):
    parser_classes = [UploadParser]

    @endpoint("start_import", {202: AcceptedSerializer}, body=NewImportSerializer, writes=True)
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


class ExportView(APIView):
    @endpoint("export", _FILES, query=ExportQuery, as_stored=True)
    def get(self, call: Call) -> Any:
        """Everything that the caller may see, as a streamed file."""
        return download(call.actor, call.query.get("scope"), call.query.get("format", "jsonl"))


urlpatterns = [path("imports", ImportView.as_view()), path("export", ExportView.as_view())]
