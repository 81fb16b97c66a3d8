"""REST views that create, read, edit, list, retire and share procedures."""

from functools import partial

from django.db.models import F
from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from procedures import edits
from procedures.api.inputs import change_once, named_procedure
from procedures.lookup import find_procedure
from procedures.models import Procedure
from procedures.search import search_procedures
from procedures.serializers import (
    NewProcedureSerializer,
    PlacedProcedureSerializer,
    ProcedureChangesSerializer,
    ProcedurePlaceSerializer,
    ProcedureQuery,
    ProcedureSerializer,
    ProcedureSharingSerializer,
    named_scope,
    options,
    show_procedure,
    show_procedures,
)
from web.endpoint import Call, endpoint


class ProcedurePageSerializer(serializers.Serializer):
    results = ProcedureSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    degraded = serializers.ListField(child=serializers.CharField(), required=False, help_text="Only with `q`.")


def placed(call: Call, procedure: Procedure, status: int = 200) -> Response:
    warnings = edits.shadow_warnings(call.actor, procedure)
    return Response({**show_procedure(call.actor, procedure), "warnings": warnings}, status=status)


class ProcedureListView(APIView):
    @endpoint("list_procedures", {200: ProcedurePageSerializer}, query=ProcedureQuery)
    def get(self, call: Call) -> Response:
        """Procedures by slug, or with `q` those that fit a task."""
        query = call.query
        procedures = Procedure.objects.read_by(call.actor, query.get("scope"), field="scope")
        if query["state"] != "all":
            procedures = procedures.filter(retired_at__isnull=query["state"] == "active")
        if tags := query.get("tag"):
            test = "versions__tags__contains" if query["tag_mode"] == "all" else "versions__tags__overlap"
            procedures = procedures.filter(versions__number=F("version"), **{test: tags})
        if "q" in query:
            found = search_procedures(procedures, query["q"], query["limit"])
            results = show_procedures(call.actor, found.procedures)
            return Response({"results": results, "next": None, "degraded": found.degraded})
        return call.page(procedures, ["slug", "id"], partial(show_procedures, call.actor))

    @endpoint(
        "create_procedure",
        {201: PlacedProcedureSerializer},
        body=NewProcedureSerializer,
        query=ProcedurePlaceSerializer,
        writes=True,
    )
    def post(self, call: Call) -> Response:
        """Store a workflow as its version 1."""
        create = partial(edits.create, call.actor, scope=named_scope(call), **options(call))
        return placed(call, change_once(call, create), 201)


class ProcedureDetailView(APIView):
    @endpoint("get_procedure", {200: ProcedureSerializer}, query=ProcedurePlaceSerializer, as_stored=True)
    def get(self, call: Call, slug: str) -> Response:
        """Its latest version, secrets included. The caller's own comes before another of the same slug."""
        return Response(show_procedure(call.actor, named_procedure(call, slug)))

    @endpoint(
        "edit_procedure",
        {200: ProcedureSerializer},
        body=ProcedureChangesSerializer,
        query=ProcedurePlaceSerializer,
        writes=True,
    )
    def patch(self, call: Call, slug: str) -> Response:
        """Make a new version with the given fields changed. Steps keep their ids."""
        edited = change_once(call, lambda: edits.edit(call.actor, named_procedure(call, slug), **options(call)))
        return Response(show_procedure(call.actor, edited))

    @endpoint(
        "retire_procedure", {204: None}, body=ProcedurePlaceSerializer, query=ProcedurePlaceSerializer, writes=True
    )
    def delete(self, call: Call, slug: str) -> Response:
        """Take it out of lists, searches and evolution. Nothing is deleted, and a restore brings it back."""
        # The caller's own, even if retired: a repeat must not go on to the shared one that it shadowed.
        named = partial(find_procedure, call.actor, slug, named_scope(call), own_first=True)
        call.once(lambda: str(edits.set_retired(call.actor, named(), True).uid))
        return Response(status=204)


class RestoreProcedureView(APIView):
    @endpoint(
        "restore_procedure",
        {200: PlacedProcedureSerializer},
        body=ProcedurePlaceSerializer,
        query=ProcedurePlaceSerializer,
        writes=True,
    )
    def post(self, call: Call, slug: str) -> Response:
        """Bring a retired procedure back."""
        named = partial(find_procedure, call.actor, slug, named_scope(call), retired_first=True)
        return placed(call, change_once(call, lambda: edits.set_retired(call.actor, named(), False)))


class ShareProcedureView(APIView):
    @endpoint(
        "share_procedure",
        {200: PlacedProcedureSerializer},
        body=ProcedureSharingSerializer,
        query=ProcedurePlaceSerializer,
        writes=True,
    )
    def post(self, call: Call, slug: str) -> Response:
        """Move or copy it to another scope, with all its versions and runs."""
        return placed(
            call, change_once(call, lambda: edits.share(call.actor, named_procedure(call, slug), **options(call)))
        )


urlpatterns = [
    path("procedures", ProcedureListView.as_view()),
    path("procedures/<str:slug>", ProcedureDetailView.as_view()),
    path("procedures/<str:slug>/restore", RestoreProcedureView.as_view()),
    path("procedures/<str:slug>/share", ShareProcedureView.as_view()),
]
