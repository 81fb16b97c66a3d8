"""Serializers of requests to merge, curate and prune, shared by REST and the dashboard."""

from rest_framework import serializers

from memories.upkeep import plans
from memories.upkeep.clusters import MOST_MEMBERS
from memories.upkeep.summaries import FEWEST_MEMBERS
from web.endpoint import scope_field
from web.fields import Input, Number, Whole

CENTURY_DAYS = 36_500


MOST_PARTS = 1_000_000


class UpkeepRequest(Input):
    misnomers = {"scopes": "scope", "apply": "dry_run", "days": "older_than_days"}

    scope = scope_field()
    dry_run = serializers.BooleanField(default=True, help_text="Report what it would do, and change nothing.")
    part = Whole(1, MOST_PARTS, default=1, help_text="Of a large scope, from the newest. The answer has `parts`.")


class MergeRequest(UpkeepRequest):
    min_cluster = Whole(FEWEST_MEMBERS, MOST_MEMBERS, default=plans.MIN_CLUSTER)


class PruneRequest(UpkeepRequest):
    older_than_days = Number(min_value=0, max_value=CENTURY_DAYS, default=plans.OLDER_THAN_DAYS)
    max_priority = Whole(-1, 2, default=plans.MAX_PRIORITY)
    max_importance = Whole(1, 10, default=plans.MAX_IMPORTANCE, help_text="More important memories are spared.")
    include_used = serializers.BooleanField(default=False, help_text="Forget recently used memories too.")
    include_fact_sources = serializers.BooleanField(
        default=False, help_text="Forget the last source of a current fact too, unless an outdated value would return."
    )


class CurateRequest(MergeRequest, PruneRequest):
    pass
