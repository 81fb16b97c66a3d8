"""Moving the times that the real functions took from the clock to when each thing is said to have happened."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import DateTimeField, Model
from django.utils import timezone

from accounts.models import Key, Team
from brainkeep.demo.cast import team_models
from core.database import execute
from memories.models import Usage

_MOVED = """CASE WHEN {0} BETWEEN %(first)s AND %(last)s
    THEN {0} - (%(shifts)s::interval[])[width_bucket({0}, %(starts)s::timestamptz[])] ELSE {0} END"""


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
