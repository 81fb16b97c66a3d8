"""REST views of a procedure's history: its timeline, one version, the difference between two, and rollback."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from procedures import edits
from procedures.api.inputs import change_once, named_procedure
from procedures.diff import compare
from procedures.evolution.outcomes import drop_reasons
from procedures.history import timeline
from procedures.lookup import find_version
from procedures.models import Run
from procedures.rates import version_rates
from procedures.serializers import (
    DifferenceSerializer,
    ProcedurePlaceSerializer,
    ProcedureRollbackSerializer,
    ProcedureRunSerializer,
    ProcedureSerializer,
    ProcedureVersionSerializer,
    number_field,
    show_procedure,
)
from web.endpoint import Call, endpoint, reveal_field
from web.pagination import PageQuery


class HistoryQuery(PageQuery, ProcedurePlaceSerializer):
    reveal = reveal_field()


class ComparisonQuery(ProcedurePlaceSerializer):
    misnomers = {"from": "old", "to": "new", "a": "old", "b": "new"}

    old = number_field(required=False, help_text="By default the version before `new`.")
    new = number_field(required=False, help_text="By default the latest.")
    reveal = reveal_field()


class VersionEventSerializer(ProcedureVersionSerializer):
    kind = serializers.CharField(default="version")


class RunEventSerializer(ProcedureRunSerializer):
    kind = serializers.CharField(default="run")


class VersionRecordSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    runs = serializers.IntegerField()
    successes = serializers.IntegerField()
    rate = serializers.FloatField(allow_null=True, help_text="The share of successes. Null without a run.")
    low = serializers.FloatField(help_text="With `high`, the rate's 95% interval.")
    high = serializers.FloatField()
    parent_version = serializers.IntegerField(
        source="parent", allow_null=True, help_text="The last version before it with other steps."
    )
    worse_than_parent = serializers.BooleanField()


_EVENT = PolymorphicProxySerializer(
    component_name="ProcedureEvent",
    serializers={"version": VersionEventSerializer, "run": RunEventSerializer},
    resource_type_field_name="kind",
    many=True,
)


class ProcedureHistorySerializer(serializers.Serializer):
    results = serializers.SerializerMethodField(help_text="Versions and runs, newest first.")
    next = serializers.URLField(allow_null=True)
    versions = VersionRecordSerializer(many=True, help_text="How each version has done, oldest first.")

    @extend_schema_field(_EVENT)
    def get_results(self, history: dict[str, Any]) -> list[dict[str, Any]]:
        return [
            (RunEventSerializer if isinstance(event, Run) else VersionEventSerializer)(event).data
            for event in history["events"]
        ]


class ProcedureComparisonSerializer(DifferenceSerializer):
    old = ProcedureVersionSerializer()
    new = ProcedureVersionSerializer()


class HistoryView(APIView):
    @endpoint("procedure_history", {200: ProcedureHistorySerializer}, query=HistoryQuery)
    def get(self, call: Call, slug: str) -> Response:
        """One timeline of its versions and runs, and each version's success rate."""
        procedure = named_procedure(call, slug)
        page = timeline(procedure, call.query["limit"], call.query.get("cursor"))
        here = call.request.build_absolute_uri()
        history = {
            "events": page.events,
            "next": replace_query_param(here, "cursor", page.next_cursor) if page.next_cursor else None,
            "versions": [{"version": number, **vars(rate)} for number, rate in version_rates(procedure).items()],
        }
        return Response(ProcedureHistorySerializer(history).data)


class ComparisonView(APIView):
    @endpoint("compare_versions", {200: ProcedureComparisonSerializer}, query=ComparisonQuery)
    def get(self, call: Call, slug: str) -> Response:
        """Any two versions, whole, and what became of each step between them."""
        procedure = named_procedure(call, slug)
        new = find_version(procedure, call.query.get("new", procedure.version), "new")
        old = find_version(procedure, call.query.get("old", max(new.number - 1, 1)), "old")
        comparison = {"old": old, "new": new, **vars(compare(old.steps, new.steps, drop_reasons(procedure, old, new)))}
        return Response(ProcedureComparisonSerializer(comparison).data)


class RollbackView(APIView):
    @endpoint(
        "roll_back_procedure",
        {200: ProcedureSerializer},
        body=ProcedureRollbackSerializer,
        query=ProcedurePlaceSerializer,
        writes=True,
    )
    def post(self, call: Call, slug: str) -> Response:
        """Make a new version with the steps of an old one."""
        number, reason = call.body["version"], call.body.get("reason", "")
        seen = call.body.get("from_version")
        procedure = change_once(
            call, lambda: edits.rollback(call.actor, named_procedure(call, slug), number, reason, seen)
        )
        return Response(show_procedure(call.actor, procedure))


urlpatterns = [
    path("procedures/<str:slug>/history", HistoryView.as_view()),
    path("procedures/<str:slug>/compare", ComparisonView.as_view()),
    path("procedures/<str:slug>/rollback", RollbackView.as_view()),
]
