"""The live events of scopes, jobs and rights. A write that passes `open_scopes` needs no call of its own."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models.signals import post_delete, post_save

from accounts.models import Agent, Grant, Job, Member, Principal, Scope, Team
from core.live import Event, Kind, publish
from core.text import digest


def of_scope(scope: Scope) -> Event:
    """A sub-scope is told by its parent, so that who may hear of it is known even when it is new or just erased."""
    if scope.parent_id:
        return Event(Kind.SCOPE, scope.team_id, scope.parent_id, part_for(scope.name))
    return Event(Kind.SCOPE, scope.team_id, scope.pk)


def part_for(sub_scope_name: str) -> str:
    return digest(sub_scope_name)[:16]


def scope_changed(scope: Scope) -> None:
    publish(of_scope(scope))


def scopes_changed(scope_ids: Iterable[int]) -> None:
    publish(*map(of_scope, Scope.objects.filter(pk__in=set(scope_ids))))


def access_changed(team_ids: Iterable[int]) -> None:
    publish(*(Event(Kind.ACCESS, team_id) for team_id in set(team_ids)))


def own_changed(principal: Principal) -> None:
    publish(Event(Kind.OWN, principal.team_id, principal.pk))


def watch_models() -> None:
    """These rows are also written by Django's own admin, forms and commands, which call no function of ours."""
    for model in (Team, Principal, Agent, Member, Scope, Grant, User):
        post_save.connect(_row_changed, model)
        post_delete.connect(_row_changed, model)
    post_save.connect(_row_changed, Job)
    post_delete.connect(_row_changed, Session)


def _row_changed(instance: Any, **kwargs: Any) -> None:
    match instance:
        case Job():
            publish(Event(Kind.OWN, instance.team_id, instance.principal_id))
        case Team():
            publish(Event(Kind.TEAM, instance.pk))
        case Principal():
            publish(Event(Kind.ACCESS, instance.team_id))
        case Scope():
            publish(Event(Kind.ACCESS, instance.team_id), of_scope(instance))
        case Grant():
            publish(Event(Kind.ACCESS, instance.principal.team_id))
        case User():
            publish(Event(Kind.USER, 0, instance.pk))
        case Session() if user_id := instance.get_decoded().get(SESSION_KEY):
            publish(Event(Kind.USER, 0, int(user_id)))
