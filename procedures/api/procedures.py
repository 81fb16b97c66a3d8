"""Creating, reading, editing, listing, retiring and sharing procedures."""

from collections.abc import Iterable
from functools import partial

from django.db.models import F
from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.rest import Call, endpoint, reveal_field, scope_field, scopes_field
from core import limits
from core.api.fields import Choice, Text
from core.api.paging import PageQuery
from memories.api.shapes import Tags
from procedures import editing, sharing
from procedures.api.inputs import (
    ProcedurePlace,
    Slug,
    StepDraft,
    StepText,
    change_once,
    named_procedure,
    named_scope,
    number_field,
    options,
    prose_field,
    steps_field,
)
from procedures.api.shapes import ProcedureSerializer, show_procedure, show_procedures
from procedures.lookup import find_procedure
from procedures.models import Procedure
from procedures.searching import search_procedures


class ProcedureChanges(ProcedurePlace):
    misnomers = {"name": "title", "expected_version": "version"}

    title = Text(limits.TITLE_CHARS, required=False)
    description = prose_field()
    tags = Tags()
    steps = steps_field(StepText(), required=False, help_text="All of them, with or without their marks.")
    step_details = steps_field(StepDraft(), required=False, help_text="Instead of `steps`, to say which is which.")
    policy = Choice(Procedure.Policy.values, required=False, help_text="Changing it needs the manage right.")
    reason = prose_field(help_text="Why, for the history.")
    version = number_field(required=False, help_text="The one that you read. If there is a later one: 409.")

    def shown_names(self) -> Iterable[str]:
        return PlacedProcedureSerializer._declared_fields


class NewProcedure(ProcedurePlace):
    misnomers = {"name": "slug"}

    slug = Slug(limits.SLUG_CHARS, help_text="Its name in routes. Case does not count.")
    title = Text(limits.TITLE_CHARS)
    steps = steps_field(StepText())
    description = prose_field()
    tags = Tags()
    policy = Choice(Procedure.Policy.values, required=False, help_text="Any but `propose` needs the manage right.")
    reason = prose_field(help_text="Why, for the history.")
    scope = scope_field()


class ProcedureSharing(ProcedurePlace):
    misnomers = {"destination": "to", "target": "to", "to_scope": "to"}

    to = Text(limits.NAME_CHARS, default="shared", help_text="The scope that gets it.")
    copy = serializers.BooleanField(default=False, help_text="Leave the original where it is.")


class ProcedureQuery(PageQuery):
    misnomers = {"query": "q", "task": "q", "search": "q", "n": "limit", "retired": "state"}

    scope = scopes_field()
    q = Text(limits.QUERY_CHARS, required=False, help_text="The task at hand. Gives one page, best first.")
    tag = Tags()
    tag_mode = Choice(["any", "all"], default="any")
    state = Choice(["active", "retired", "all"], default="active")
    reveal = reveal_field()


class PlacedProcedureSerializer(ProcedureSerializer):
    warnings = serializers.ListField(child=serializers.CharField(), help_text="Such as that it shadows another.")


class ProcedurePageSerializer(serializers.Serializer):
    results = ProcedureSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    degraded = serializers.ListField(child=serializers.CharField(), required=False, help_text="Only with `q`.")


def placed(call: Call, procedure: Procedure, status: int = 200) -> Response:
    warnings = editing.shadow_warnings(call.actor, procedure)
    return Response({**show_procedure(call.actor, procedure), "warnings": warnings}, status=status)


class Procedures(APIView):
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
        "create_procedure", {201: PlacedProcedureSerializer}, body=NewProcedure, query=ProcedurePlace, writes=True
    )
    def post(self, call: Call) -> Response:
        """Store a workflow as its version 1."""
        create = partial(editing.create, call.actor, scope=named_scope(call), **options(call))
        return placed(call, change_once(call, create), 201)


class OneProcedure(APIView):
    @endpoint("get_procedure", {200: ProcedureSerializer}, query=ProcedurePlace, as_stored=True)
    def get(self, call: Call, slug: str) -> Response:
        """Its latest version, secrets included. The caller's own comes before another of the same slug."""
        return Response(show_procedure(call.actor, named_procedure(call, slug)))

    @endpoint("edit_procedure", {200: ProcedureSerializer}, body=ProcedureChanges, query=ProcedurePlace, writes=True)
    def patch(self, call: Call, slug: str) -> Response:
        """Make a new version with the given fields changed. Steps keep their ids."""
        edited = change_once(call, lambda: editing.edit(call.actor, named_procedure(call, slug), **options(call)))
        return Response(show_procedure(call.actor, edited))

    @endpoint("retire_procedure", {204: None}, body=ProcedurePlace, query=ProcedurePlace, writes=True)
    def delete(self, call: Call, slug: str) -> Response:
        """Take it out of lists, searches and evolution. Nothing is deleted, and a restore brings it back."""
        # The caller's own, even if retired: a repeat must not go on to the shared one that it shadowed.
        named = partial(find_procedure, call.actor, slug, named_scope(call), own_first=True)
        call.once(lambda: str(editing.set_retired(call.actor, named(), True).uid))
        return Response(status=204)


class RestoreProcedure(APIView):
    @endpoint(
        "restore_procedure", {200: PlacedProcedureSerializer}, body=ProcedurePlace, query=ProcedurePlace, writes=True
    )
    def post(self, call: Call, slug: str) -> Response:
        """Bring a retired procedure back."""
        named = partial(find_procedure, call.actor, slug, named_scope(call), retired_first=True)
        return placed(call, change_once(call, lambda: editing.set_retired(call.actor, named(), False)))


class ShareProcedure(APIView):
    @endpoint(
        "share_procedure", {200: PlacedProcedureSerializer}, body=ProcedureSharing, query=ProcedurePlace, writes=True
    )
    def post(self, call: Call, slug: str) -> Response:
        """Move or copy it to another scope, with all its versions and runs."""
        return placed(
            call, change_once(call, lambda: sharing.share(call.actor, named_procedure(call, slug), **options(call)))
        )


urlpatterns = [
    path("procedures", Procedures.as_view()),
    path("procedures/<str:slug>", OneProcedure.as_view()),
    path("procedures/<str:slug>/restore", RestoreProcedure.as_view()),
    path("procedures/<str:slug>/share", ShareProcedure.as_view()),
]
