from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from core import limits
from health import snapshots
from health.report import METRICS, report
from web.endpoint import Call, each, endpoint, scopes_field
from web.fields import Input, Text, Whole
from web.pagination import PageQuery, list_of

_NAMES = ", ".join(f"`{name}`" for name in METRICS)


class HealthQuery(Input):
    scope = scopes_field()
    agent = Text(limits.NAME_CHARS, required=False, help_text="Only what this agent wrote in those scopes.")


class HealthHistoryQuery(PageQuery):
    scope = scopes_field()
    days = Whole(1, snapshots.KEPT_DAYS, default=30, help_text="Today included.")


class HealthRecordSerializer(serializers.Serializer):
    type = serializers.ChoiceField(["memory", "conflict", "flipping_fact", "disagreeing_fact", "procedure", "day"])
    id = serializers.CharField(help_text="Of a procedure its slug, of a day its date.")
    scope = serializers.CharField(allow_null=True)
    summary = serializers.CharField()


class HealthMetricSerializer(serializers.Serializer):
    score = serializers.FloatField(allow_null=True, help_text="From 1 to 10. Null with too little data.")
    detail = serializers.CharField()
    advice = serializers.CharField()
    figures = serializers.DictField()
    records = HealthRecordSerializer(many=True)


class HealthSerializer(serializers.Serializer):
    overall = serializers.FloatField(allow_null=True, help_text="From 1 to 10. Null where no metric has a score.")
    metrics = serializers.DictField(child=HealthMetricSerializer(), help_text=f"By name: {_NAMES}.")


class HealthSnapshotSerializer(serializers.Serializer):
    scope = serializers.CharField(source="scope.name")
    date = serializers.DateField(source="day")
    overall = serializers.FloatField()
    scores = serializers.DictField(child=serializers.FloatField(allow_null=True), help_text=f"By name: {_NAMES}.")


class HealthView(APIView):
    @endpoint("get_health", {200: HealthSerializer}, query=HealthQuery)
    def get(self, call: Call) -> Response:
        """Seven scores and an overall one, for an agent, some scopes, or with `scope=*` all that you may see."""
        return Response(HealthSerializer(report(call.actor, call.query.get("scope"), call.query.get("agent"))).data)


class HealthHistoryView(APIView):
    @endpoint("list_health_snapshots", {200: list_of(HealthSnapshotSerializer)}, query=HealthHistoryQuery)
    def get(self, call: Call) -> Response:
        """The daily scores of each scope, newest first."""
        rows = snapshots.history(call.actor, call.query.get("scope"), call.query["days"])
        return call.page(rows, ["-id"], each(HealthSnapshotSerializer))


urlpatterns = [path("health", HealthView.as_view()), path("health/history", HealthHistoryView.as_view())]
