"""Daily snapshots of a scope's scores, and the reflection that a sharp drop earns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import events
from accounts.access import Actor, lock_scope
from accounts.models import Scope
from health.metrics.base import MetricTarget
from health.models import Snapshot
from health.report import Report, assess, label_of
from memories import reflections
from memories.models import Reflection
from webhooks.models import Event
from webhooks.outbox import announce

Scores = Mapping[str, float | None]

SHARP_POINTS = 3
SICK = 5
# Well above SICK, so that a score which hovers there is reported once.
RECOVERED = 7

# Freshness is down to 5 after a week of silence, so a scope must stay active for longer to report it.
ACTIVE_FOR = timedelta(days=14)
COMPARED_WITH = timedelta(days=14)
REFLECTION_LASTS = timedelta(days=14)
KEPT_DAYS = 365
SILENCE = {"freshness", "recording_cadence"}


@dataclass(frozen=True)
class Drop:
    metric: str
    before: float
    after: float


def _still_down(dropped: Collection[str], today: Scores) -> list[str]:
    return [name for name in dropped if (score := today.get(name)) is not None and score < RECOVERED]


def _best(name: str, days: Sequence[Scores]) -> float:
    return max((day.get(name) or 0 for day in days), default=0)


def _sharp_drops(today: Scores, earlier: Sequence[Scores], known: Collection[str]) -> list[Drop]:
    """Against the best of the earlier days, leaving out the metrics that are `known` to be down. The worst first."""
    drops = [
        Drop(name, _best(name, earlier), score)
        for name, score in today.items()
        if name not in known and score is not None and score <= SICK
    ]
    sharp = [drop for drop in drops if round(drop.before - drop.after, 1) >= SHARP_POINTS]
    return sorted(sharp, key=lambda drop: drop.after)


def active_scopes(now: datetime) -> QuerySet[Scope]:
    return Scope.objects.filter(last_write_at__gte=now - ACTIVE_FOR)


def take(scope: Scope, now: datetime) -> None:
    """The first of a day stands, so a second run changes nothing."""
    subject = MetricTarget(scope.team, [scope.pk], now)
    recent = Snapshot.objects.filter(team=scope.team_id, scope=scope, day__gte=subject.today - COMPARED_WITH)
    earlier = list(recent.order_by("-day"))
    if earlier and earlier[0].day >= subject.today:
        return
    found = assess(subject)
    if found.overall is None:
        return
    known = _still_down(earlier[0].dropped, found.scores) if earlier else []
    before = [snapshot.scores for snapshot in earlier]
    fallen = _sharp_drops(found.scores, before, known)
    numbers = {"overall": found.overall, "scores": found.scores, "dropped": known + [drop.metric for drop in fallen]}
    with transaction.atomic():
        if not lock_scope(scope):
            return
        _, is_new = Snapshot.objects.get_or_create(team=scope.team, scope=scope, day=subject.today, defaults=numbers)
        if is_new:
            events.scope_changed(scope)
        news = _news(scope, fallen, known, before) if is_new else []
        if news and (reflection := reflections.record(scope, _thought(subject, news, found))):
            announce(Event.HEALTH, scope.team_id, scope.pk, reflection.uid)


def history(actor: Actor, scopes: Sequence[str] | None, days: int) -> QuerySet[Snapshot]:
    since = timezone.localdate(timezone=actor.team.zone) - timedelta(days)
    return Snapshot.objects.read_by(actor, scopes, field="scope").filter(day__gt=since).select_related("scope")


def trim(now: datetime) -> None:
    Snapshot.objects.filter(day__lt=now.date() - timedelta(KEPT_DAYS)).delete()


def _news(scope: Scope, fallen: list[Drop], known: list[str], before: list[Scores]) -> list[Drop]:
    """One silence is told once, though it lowers two metrics. A customer who called once and left is not news."""
    is_occasional = scope.kind == Scope.Kind.SUB and _best("recording_cadence", before) < RECOVERED
    unremarkable = SILENCE if is_occasional or SILENCE.intersection(known) else set()
    return [drop for drop in fallen if drop.metric not in unremarkable]


def _thought(subject: MetricTarget, news: list[Drop], found: Report) -> reflections.ReflectionDraft:
    # A remedy is a fixed text. A metric's detail may quote a caller's words, which erasing could not find here.
    text = " ".join(
        f"{label_of(drop.metric)} fell from {drop.before:g} to {drop.after:g} out of 10. "
        f"{found.metrics[drop.metric].remedy.words}"
        for drop in news
    )
    usefulness = 1 - news[0].after / 10
    expires_at = subject.now + REFLECTION_LASTS
    return reflections.ReflectionDraft(
        Reflection.Kind.SHARP_DROP, str(subject.today), text, usefulness, expires_at=expires_at
    )
