from collections import Counter
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from facts import consolidation
from sleep import stages
from sleep.models import SleepRun
from sleep.serializers import ReadAgainRequest, SleepRequest
from sleep.tasks import start_sleep
from web.endpoint import Call, each, endpoint, scope_field, scopes_field
from web.fields import Input, Moment
from web.pagination import PageQuery, list_of
from web.serializers import AcceptedSerializer, accepted


class SleepRunQuery(PageQuery):
    scope = scopes_field()


class SleepRunSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    scope = serializers.CharField(source="scope.name")
    trigger = serializers.ChoiceField(SleepRun.Trigger.values)
    started_at = Moment()
    finished_at = Moment(allow_null=True)
    counts = serializers.SerializerMethodField(
        help_text=" ".join(f"`{name}`: {meaning}" for name, meaning in stages.COUNTS.items())
    )
    notes = serializers.ListField(child=serializers.CharField(), help_text="What went wrong or was done without.")

    def get_counts(self, run: SleepRun) -> dict[str, int]:
        return stages.shown(Counter(run.counts))


class PreviewQuery(Input):
    scope = scope_field()


class PreviewedStatementSerializer(serializers.Serializer):
    memory = serializers.UUIDField()
    entity = serializers.CharField()
    key = serializers.CharField(help_text="In a relation, the predicate.")
    value = serializers.CharField(help_text="In a relation, the object.")
    is_relation = serializers.BooleanField()
    ends = serializers.BooleanField(help_text="It says that the value no longer holds.")
    doubtful = serializers.BooleanField(help_text="It would be held for review.")


class SleepView(APIView):
    @endpoint("sleep", {202: AcceptedSerializer}, body=SleepRequest, writes=True)
    def post(self, call: Call) -> Response:
        """Run one sleep cycle now. The job's result counts what it did."""
        scope, dry_run = call.body.get("scope"), call.body["dry_run"]
        return accepted(call, call.once(lambda: str(start_sleep(call.actor, scope, dry_run=dry_run).pk)))


class QueuedSerializer(serializers.Serializer):
    scope = serializers.CharField()
    queued = serializers.IntegerField(help_text="How many memories sleep will read again.")


class ReadAgainView(APIView):
    @endpoint("read_scope_again", {200: QueuedSerializer}, body=ReadAgainRequest, writes=True)
    def post(self, call: Call) -> Response:
        """Have sleep read a scope's memories again. It takes the manage right, and with an LLM it spends tokens."""
        scope = call.body.get("scope")
        queued = call.once(lambda: consolidation.read_scope_again(call.actor, scope))
        return Response({"scope": call.actor.one_scope_name(scope), "queued": queued})


class SleepRunListView(APIView):
    @endpoint("list_sleep_runs", {200: list_of(SleepRunSerializer)}, query=SleepRunQuery)
    def get(self, call: Call) -> Response:
        """The report of each cycle over each scope, newest first."""
        runs = SleepRun.objects.read_by(call.actor, call.query.get("scope"), field="scope").select_related("scope")
        return call.page(runs, ["-id"], each(SleepRunSerializer))


class SleepPreviewView(APIView):
    @endpoint("preview_extraction", {200: list_of(PreviewedStatementSerializer, paged=False)}, query=PreviewQuery)
    def get(self, call: Call) -> Response:
        """What the local rules would draw from the next 2,000 memories that sleep has yet to read in one scope."""
        name = call.actor.one_scope_name(call.query.get("scope"))
        found: list[dict[str, Any]] = [
            {"memory": memory.uid, **vars(statement)}
            for scope_id in call.actor.scopes_to_read([name], field="scope")
            for memory, statement in consolidation.previewed_statements(scope_id)
        ]
        return Response({"results": PreviewedStatementSerializer(found, many=True).data})


urlpatterns = [
    path("sleep", SleepView.as_view()),
    path("sleep/read-again", ReadAgainView.as_view()),
    path("sleep/runs", SleepRunListView.as_view()),
    path("sleep/preview", SleepPreviewView.as_view()),
]
