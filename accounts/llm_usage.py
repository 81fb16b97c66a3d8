"""LLM usage limits: a team's daily budget, and the pause after a failure. Both are in Postgres, so that all processes
share them.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone

from accounts.models import LlmUsage, Team
from core.database import release_connection
from inference.llm.errors import LlmFailure, Reason

PAUSE_SECONDS = 300
LONGEST_PAUSE_SECONDS = 3_600
# One bad answer may be down to one odd text, so it takes several to pause.
BAD_ANSWERS_BEFORE_PAUSE = 3
LEAST_ANSWER_TOKENS = 256


def today(team: Team) -> LlmUsage:
    """Unsaved if there has been no call yet."""
    place = {"team": team, "day": timezone.localdate(timezone=team.zone)}
    return LlmUsage.objects.filter(**place).first() or LlmUsage(**place)


def pause_of(team: Team) -> LlmUsage | None:
    """The row that holds the pause, which may be yesterday's."""
    return LlmUsage.objects.filter(team=team, paused_until__gt=timezone.now()).order_by("paused_until").last()


def last_success_at(team: Team) -> datetime | None:
    return LlmUsage.objects.filter(team=team).aggregate(at=Max("last_success_at"))["at"]


def end_pauses(team: Team | None = None) -> None:
    """By default those of all teams."""
    rows = LlmUsage.objects.filter(team=team) if team else LlmUsage.objects.all()
    failing = rows.filter(Q(failures_in_a_row__gt=0) | Q(paused_until__gt=timezone.now()))
    failing.update(paused_until=None, failures_in_a_row=0)


class TokenMeter:
    """For one question. Tokens are set aside before each request, so parallel ones cannot spend the same."""

    def __init__(self, team: Team, daily_tokens: int, *, in_request: bool = False) -> None:
        self.team, self.daily_tokens, self.in_request = team, daily_tokens, in_request
        day = timezone.localdate(timezone=team.zone)
        LlmUsage.objects.bulk_create([LlmUsage(team=team, day=day)], ignore_conflicts=True)
        self.row = LlmUsage.objects.filter(team=team, day=day)
        self.reserved = 0

    def require_unpaused(self) -> None:
        if pause := pause_of(self.team):
            raise LlmFailure(Reason.PAUSED, f"Calls are paused after a failure: {pause.last_failure}")

    def reserve(self, prompt_tokens: int, answer_tokens: int) -> int:
        with transaction.atomic():
            left = self.daily_tokens - self.row.select_for_update().get().tokens
            answer_tokens = min(answer_tokens, left - prompt_tokens)
            if answer_tokens < LEAST_ANSWER_TOKENS:
                why = f"Too little is left of the team's daily LLM budget of {self.daily_tokens} tokens."
                raise LlmFailure(Reason.OVER_BUDGET, why)
            self.reserved = prompt_tokens + answer_tokens
            self.row.update(tokens=F("tokens") + self.reserved, requests=F("requests") + 1)
        if self.in_request:
            release_connection()
        return answer_tokens

    def settle(self, tokens: int) -> None:
        self.row.update(tokens=F("tokens") + (tokens - self.reserved))
        self.reserved = 0

    def note_success(self) -> None:
        self.row.update(failures_in_a_row=0, last_success_at=timezone.now())

    def note_failure(self, failure: LlmFailure) -> None:
        # These say nothing against the LLM.
        if failure.reason in (Reason.OVER_BUDGET, Reason.TOO_LONG):
            return
        self.row.update(failures_in_a_row=F("failures_in_a_row") + 1, last_failure=failure.message)
        enough = BAD_ANSWERS_BEFORE_PAUSE if failure.reason == Reason.BAD_ANSWER else 1
        seconds = min(max(PAUSE_SECONDS, failure.retry_after_seconds), LONGEST_PAUSE_SECONDS)
        self.row.filter(failures_in_a_row__gte=enough).update(paused_until=timezone.now() + timedelta(seconds=seconds))
