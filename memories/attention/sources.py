"""Source weights: built-in ones, and a team's own on top of them."""

import re
from collections.abc import Mapping

from django.db import transaction

from accounts import audit
from accounts.access import Actor
from accounts.models import Team
from core import limits, live
from core.errors import Forbidden
from core.text import fold
from memories.attention.scoring import NEUTRAL_SOURCE
from memories.models import SourceWeight

BUILT_IN = {
    "security": 0.9,
    "alert": 0.8,
    "user": 0.8,
    "chat": 0.6,
    "email": 0.6,
    "cron": 0.3,
    "metrics": 0.2,
    "mqtt": 0.2,
    "sensor": 0.2,
    "heartbeat": 0.1,
}


def source_name(typed: str) -> str:
    return fold(typed)[: limits.NAME_CHARS]


def own_weights(team: Team) -> dict[str, float]:
    return dict(SourceWeight.objects.filter(team=team).values_list("name", "weight"))


def list_weights(team: Team) -> list[dict[str, object]]:
    """The team's own, and the built-in ones that it has left alone."""
    own = own_weights(team)
    return [{"source": name, "weight": w, "built_in": name not in own} for name, w in sorted((BUILT_IN | own).items())]


def weight_of(source: str, own: Mapping[str, float]) -> float:
    """`mqtt/garage/door` falls back on `mqtt/garage`, then on `mqtt`."""
    name, weights = source_name(source), {**BUILT_IN, **own}
    ends = [len(name), *reversed([separator.start() for separator in re.finditer("[/:.]", name)])]
    return next((weights[name[:end]] for end in ends if name[:end] in weights), NEUTRAL_SOURCE)


@transaction.atomic
def set_weight(actor: Actor, source: str, weight: float | None) -> None:
    """None goes back to the built-in weight."""
    if not actor.is_admin or actor.pins:
        raise Forbidden(
            "Source weights hold for the whole team, so only an admin with an unpinned key can change them."
        )
    name = source_name(source)
    if weight is None:
        SourceWeight.objects.filter(team=actor.team, name=name).delete()
    else:
        SourceWeight.objects.update_or_create(team=actor.team, name=name, defaults={"weight": weight})
    live.publish(live.Event(live.Kind.TEAM, actor.team.pk))
    audit.record(actor, "sourceweight.change", name=name, weight=weight)
