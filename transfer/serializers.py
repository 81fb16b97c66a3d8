"""Serializers of requests to import and export, shared by REST and the dashboard."""

from typing import Any

from django.core.files.uploadedfile import UploadedFile
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core import limits
from transfer.exporter.download import FORMATS
from transfer.importer.staging import format_names
from web.endpoint import scope_field
from web.fields import Choice, Input, Items, Text

_HOW = "Send the file as multipart/form-data, as `curl -F file=@notes.csv` does."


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


class NewImportSerializer(Input):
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


class ExportQuery(Input):
    misnomers = {"scopes": "scope"}

    scope = Items(Text(limits.NAME_CHARS), limits.NAMED_SCOPES, required=False, help_text="By default `*`.")
    format = Choice(list(FORMATS), required=False, help_text="By default `jsonl`, which can be imported again.")
