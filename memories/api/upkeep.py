"""REST views that merge, curate and prune, undo those, and give the histogram."""

from collections.abc import Callable

from django.urls import path
from django.utils import timezone
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memories.models import Memory, UpkeepRun
from memories.upkeep import plans, reports, runs
from memories.upkeep.histogram import histogram
from memories.upkeep.serializers import (
    CurateRequest,
    MergeRequest,
    PruneRequest,
)
from web.endpoint import Call, each, endpoint, scopes_field
from web.fields import Input, Moment
from web.pagination import PageQuery, list_of


class UpkeepEntrySerializer(serializers.Serializer):
    id = serializers.UUIDField()
    preview = serializers.CharField()
    importance = serializers.IntegerField(allow_null=True)
    last_recalled_at = Moment(allow_null=True)


class UpkeepCopySerializer(UpkeepEntrySerializer):
    kept = UpkeepEntrySerializer()


class UpkeepSparedSerializer(UpkeepEntrySerializer):
    reason = serializers.ChoiceField([reason.value for reason in plans.Reason])


class UpkeepFactSerializer(serializers.Serializer):
    entity = serializers.CharField()
    key = serializers.CharField(help_text="Of a relation, its predicate.")
    value = serializers.CharField(help_text="Of a relation, its object.")
    current = serializers.BooleanField(help_text="False for a past value, which leaves the history.")


class UpkeepClusterSerializer(serializers.Serializer):
    summary = serializers.UUIDField(allow_null=True, help_text="The new memory. Null in a dry run.")
    content = serializers.CharField()
    members = UpkeepEntrySerializer(many=True)


class UpkeepReportSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField()
    count = serializers.IntegerField(help_text="Memories forgotten plus summaries made.")
    scope = serializers.CharField()
    run = serializers.UUIDField(allow_null=True, help_text="What to undo. Null where nothing was changed.")
    pruned = UpkeepEntrySerializer(many=True)
    stale = UpkeepEntrySerializer(many=True)
    duplicates = UpkeepCopySerializer(many=True)
    clusters = UpkeepClusterSerializer(many=True)
    spared = UpkeepSparedSerializer(many=True, help_text="Old enough to go, but kept.")
    facts = UpkeepFactSerializer(many=True, help_text="The values that are withdrawn with the forgotten memories.")
    degraded = serializers.ListField(child=serializers.CharField())
    parts = serializers.IntegerField(help_text="More than 1 in a large scope. Ask for each `part` in turn.")


class UpkeepRunSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    operation = serializers.CharField()
    scope = serializers.CharField(source="scope.name")
    author = serializers.CharField(source="author.handle")
    count = serializers.IntegerField()
    created_at = Moment()
    undone_at = Moment(allow_null=True)


class UpkeepUndoneSerializer(serializers.Serializer):
    restored = serializers.IntegerField()
    summaries_forgotten = serializers.IntegerField()
    skipped = serializers.IntegerField(help_text="Changed, moved or erased since the run, and left as they are.")


class UpkeepRunQuery(PageQuery):
    scope = scopes_field()


class HistogramQuery(Input):
    scope = scopes_field()


class HistogramSerializer(serializers.Serializer):
    total = serializers.IntegerField(help_text="Active and archived. Only `by_state` counts the others.")
    by_type = serializers.DictField(child=serializers.IntegerField())
    by_priority = serializers.DictField(child=serializers.IntegerField())
    by_age = serializers.DictField(child=serializers.IntegerField())
    by_state = serializers.DictField(child=serializers.IntegerField())


def keep_up(call: Call, planner: Callable[..., plans.Plan]) -> Response:
    actor, options = call.actor, dict(call.body)
    dry_run = options.pop("dry_run")
    scope = plans.scope_for(actor, options.pop("scope", None), dry_run=dry_run)
    if dry_run:
        report = reports.of_plan(planner(scope, **options))
    else:
        report = call.once_prepared(
            lambda: runs.prepare(actor, scope, planner(scope, **options)),
            lambda ready: reports.of_run(runs.commit(actor, ready)),
        )
    return Response(reports.with_words(report, scope))


class MergeView(APIView):
    @endpoint("merge", {200: UpkeepReportSerializer}, body=MergeRequest)
    def post(self, call: Call) -> Response:
        """Give each cluster of related memories a summary that links to them. Takes an Idempotency-Key."""
        return keep_up(call, plans.plan_merge)


class CurateView(APIView):
    @endpoint("curate", {200: UpkeepReportSerializer}, body=CurateRequest)
    def post(self, call: Call) -> Response:
        """Forget stale memories and near duplicates, and merge what is left. Takes an Idempotency-Key."""
        return keep_up(call, plans.plan_curate)


class PruneView(APIView):
    @endpoint("prune", {200: UpkeepReportSerializer}, body=PruneRequest)
    def post(self, call: Call) -> Response:
        """Forget old memories that are unimportant, unused and no fact's last source. Takes an Idempotency-Key."""
        return keep_up(call, plans.plan_prune)


class UpkeepRunListView(APIView):
    @endpoint("list_upkeep_runs", {200: list_of(UpkeepRunSerializer)}, query=UpkeepRunQuery)
    def get(self, call: Call) -> Response:
        """The runs that changed something, newest first."""
        rows = UpkeepRun.objects.read_by(call.actor, call.query.get("scope"), field="scope")
        rows = rows.select_related("scope", "author").defer("forgotten")
        return call.page(rows, ("-created_at", "-id"), each(UpkeepRunSerializer))


class UndoView(APIView):
    @endpoint("undo_upkeep_run", {200: UpkeepUndoneSerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Restore what a run forgot and forget the summaries that it made, except what has been changed since."""
        return Response(call.once(lambda: vars(runs.undo(call.actor, runs.find_run(call.actor, id)))))


class HistogramView(APIView):
    @endpoint("histogram", {200: HistogramSerializer}, query=HistogramQuery)
    def get(self, call: Call) -> Response:
        """Counts of memories by type, priority, age and state."""
        memories = Memory.objects.read_by(call.actor, call.query.get("scope"), field="scope")
        return Response(histogram(memories, timezone.now()))


urlpatterns = [
    path("maintenance/merge", MergeView.as_view()),
    path("maintenance/curate", CurateView.as_view()),
    path("maintenance/prune", PruneView.as_view()),
    path("maintenance/runs", UpkeepRunListView.as_view()),
    path("maintenance/runs/<str:id>/undo", UndoView.as_view()),
    path("memories/histogram", HistogramView.as_view()),
]
