"""Populating the demo: a month a day at a time, backdated, so that each night's sleep and health see only their
past.
"""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import DateTimeField, Model
from django.utils import timezone

from accounts.keys import authenticate
from accounts.models import Key, Scope, Team
from accounts.teams import ensure_team
from brainkeep.demo import cast, script, team_settings
from brainkeep.demo.actions import VERBS, ActionContext, ScriptState
from brainkeep.demo.cast import team_models
from core.database import execute, lock
from facts import search_index as fact_index
from facts.models import Fact
from health import snapshots
from inference.embedding.registry import WAIT_SECONDS
from memories.models import Unconsolidated, Usage
from memories.vectors import Encoder, backlog, current_encoder
from procedures import search_index as procedure_index
from procedures.models import Entry
from sleep import cycle
from sleep.models import SleepRun

_MOVED = """CASE WHEN {0} BETWEEN %(first)s AND %(last)s
    THEN {0} - (%(shifts)s::interval[])[width_bucket({0}, %(starts)s::timestamptz[])] ELSE {0} END"""

DAYS = 30
# In days ago. A backlog builds up, which the health trend then shows.
SLEEPLESS = {22, 21, 20, 19}
SLEEP_AT, SNAPSHOT_AT = timedelta(hours=23, minutes=30), timedelta(hours=23, minutes=50)
MOST_ENTRIES = 1_000


class Backdater:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._shifts: dict[datetime, timedelta] = {}

    def pretend(self, moment: datetime, since: datetime | None = None) -> None:
        """What is written from now on, or was `since` then, belongs to this past moment."""
        start = since or timezone.now()
        self._shifts[start] = start - moment

    def apply(self) -> None:
        starts = list(self._shifts)
        params = {"team": self._team.pk, "first": starts[0], "last": timezone.now(), "starts": starts}
        params["shifts"] = list(self._shifts.values())
        for model, owned in _tables():
            columns = [f'"{each.column}"' for each in model._meta.local_fields if isinstance(each, DateTimeField)]
            if not columns:
                continue
            changes = [f"{column} = {_MOVED.format(column)}" for column in columns]
            if model is Usage:
                moved = _MOVED.format("t")
                changes.append(
                    f"recent = ARRAY(SELECT {moved} FROM unnest(recent) WITH ORDINALITY u (t, n) ORDER BY n)"
                )
            fresh = " OR ".join(f"{column} BETWEEN %(first)s AND %(last)s" for column in columns)
            execute(f"UPDATE {model._meta.db_table} SET {', '.join(changes)} WHERE {owned} AND ({fresh})", params)
        self._shifts.clear()


def _tables() -> Iterator[tuple[type[Model], str]]:
    """Each with the condition that picks the team's rows."""
    yield Team, "id = %(team)s"
    yield Key, "principal_id IN (SELECT id FROM accounts_principal WHERE team_id = %(team)s)"
    for model in team_models():
        yield model, "team_id = %(team)s"


def fill(name: str) -> Team:
    if team := cast.find_demo(name):
        return team
    encoder = current_encoder(WAIT_SECONDS)
    # A failure leaves nothing behind, and a running worker never meets half a month.
    with transaction.atomic():
        lock("demo")
        if team := cast.find_demo(name):
            return team
        calendar = script.Calendar(timezone.now())
        team = ensure_team(name)
        _live_the_month(team, calendar)
        _index(team, encoder)
        team_settings.set_up(team, calendar.now)
    team.refresh_from_db()
    return team


def _live_the_month(team: Team, calendar: script.Calendar) -> None:
    clock, story, lines = Backdater(team), ScriptState(), script.read(calendar)
    clock.pretend(calendar.midnight(DAYS), since=calendar.now)
    keys = cast.assemble(team)
    actors = {agent: authenticate(key) for agent, key in keys.items()}
    last_lines = {line.agent: line for line in lines}
    for days_ago in range(DAYS, -1, -1):
        while lines and lines[0].at < calendar.midnight(days_ago - 1):
            line = lines.pop(0)
            # What is older than the month was brought along on its first day.
            clock.pretend(max(line.at, calendar.midnight(DAYS)))
            if line is last_lines[line.agent]:
                # This is what notes a key's last use.
                authenticate(keys[line.agent])
            VERBS[line.verb](ActionContext(story, actors[line.agent], line.scope, line.at), *line.cells, **line.options)
        if days_ago not in SLEEPLESS:
            clock.pretend(calendar.moment(days_ago, SLEEP_AT))
            _sleep(team)
        clock.apply()
        _take_snapshots(team, clock, calendar.moment(days_ago, SNAPSHOT_AT))
    clock.apply()


def _sleep(team: Team) -> None:
    unread = Unconsolidated.objects.filter(team=team).values("scope")
    for scope in Scope.objects.filter(pk__in=unread).select_related("team").order_by("pk"):
        cycle.sleep(scope, SleepRun.Trigger.NIGHTLY, math.inf)


def _take_snapshots(team: Team, clock: Backdater, moment: datetime) -> None:
    clock.pretend(moment)
    for scope in snapshots.active_scopes(moment).filter(team=team).select_related("team"):
        snapshots.take(scope, moment)


def _index(team: Team, encoder: Encoder) -> None:
    """What the worker would do next."""
    while batch := backlog.next_batch(backlog.pending().filter(team=team)):
        backlog.embed_batch(encoder, batch)
    facts = Fact.objects.filter(team=team)
    fact_index.index_words(facts, MOST_ENTRIES)
    passages = fact_index.lacking_vectors(encoder, facts).values_list("pk", "passage")
    fact_index.index_vectors(encoder, list(passages))
    procedure_index.index_vectors(encoder, Entry.objects.filter(team=team), MOST_ENTRIES)
