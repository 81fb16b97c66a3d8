from dataclasses import asdict
from functools import partial
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from erase.secrets.redaction import cut_secrets
from erase.secrets.review import holding_secrets
from memories.lookup import find_memory
from memories.serializers import MemorySerializer, show
from web.endpoint import Call, endpoint, scopes_field
from web.fields import Input
from web.pagination import PageQuery, list_of


class SecretsQuery(PageQuery):
    scope = scopes_field()
    dismissed = serializers.BooleanField(default=False, help_text="List those that were dismissed in the inbox.")


class SecretsCutRequest(Input):
    dry_run = serializers.BooleanField(default=False, help_text="Count what would be cut, and change nothing.")


class SecretsCutSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField()
    kinds = serializers.ListField(child=serializers.CharField(), help_text="Empty where it holds no secret.")
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Of each kind of record that held one.")
    left = serializers.IntegerField(help_text="Records that still hold one, since the caller may only read them.")


class SecretListView(APIView):
    @endpoint("list_secrets", {200: list_of(MemorySerializer)}, query=SecretsQuery)
    def get(self, call: Call) -> Response:
        """The memories that hold a secret, in any state, masked, last stored first."""
        scope_ids = call.actor.scopes_to_read(call.query.get("scope"), field="scope")
        found = holding_secrets(call.actor, scope_ids, dismissed=call.query["dismissed"])
        return call.page(found.for_display(), ["-id"], partial(show, call.actor))


class CutSecretsView(APIView):
    @endpoint("cut_secrets", {200: SecretsCutSerializer}, body=SecretsCutRequest, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Cut its secrets out for good: here, in its versions, and wherever else the caller may write."""
        dry_run = call.body["dry_run"]

        def cut() -> dict[str, Any]:
            return asdict(cut_secrets(call.actor, find_memory(call.actor, id), dry_run=dry_run))

        return Response({"dry_run": dry_run, **(cut() if dry_run else call.once(cut))})


urlpatterns = [
    path("secrets", SecretListView.as_view()),
    path("memories/<str:id>/cut-secrets", CutSecretsView.as_view()),
]
