from typing import Any

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework.views import APIView

from accounts.rest import Call, endpoint
from brainkeep.transfer.exporting.download import FORMATS, download
from core import limits
from core.api.fields import Choice, Input, Items, Text

_FILES = {(200, media_type): OpenApiTypes.BINARY for _, media_type, _ in FORMATS.values()}


class ExportQuery(Input):
    misnomers = {"scopes": "scope"}

    scope = Items(Text(limits.NAME_CHARS), limits.NAMED_SCOPES, required=False, help_text="By default `*`.")
    format = Choice(list(FORMATS), required=False, help_text="By default `jsonl`, which can be imported again.")


class Export(APIView):
    @endpoint("export", _FILES, query=ExportQuery, as_stored=True)
    def get(self, call: Call) -> Any:
        """Everything that the caller may see, as a streamed file."""
        return download(call.actor, call.query.get("scope"), call.query.get("format", "jsonl"))


urlpatterns = [path("export", Export.as_view())]
