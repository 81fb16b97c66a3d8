"""The restore of agents, scopes, grants, retention periods and source weights. Unasked, none widens a
right or erases.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from accounts import audit, scope_names
from accounts.access import open_scopes
from accounts.models import Grant, Level, Principal, Scope
from core import live
from core.errors import Problem
from facts.models import Entity
from memories.attention import sources
from memories.models import Association, Discard, Memory, Slot, SourceWeight
from procedures.models import Procedure
from transfer.exporter import format as spec
from transfer.exporter.columns import Kind
from transfer.exporter.selection import Fields
from transfer.restore.destination import Destination

LISTED = 1_000
_FOR_ADMINS = "Only an admin can restore it."

State = dict[str, Any]


def restore(to: Destination, kind: Kind, fields: Fields, state: State) -> None:
    """These lines come before the records, so they find each scope as it was before the restore."""
    writers = {spec.PRINCIPAL: _principal, spec.SCOPE: _scope, spec.GRANT: _grant, spec.SOURCE_WEIGHT: _source_weight}
    writers[kind](to, fields, state)


def holds_records(scope: Scope, *, below: bool = False) -> bool:
    place = Q(scope__parent=scope.pk) if below else Q(scope=scope.pk)
    models = (Memory, Entity, Procedure, Slot, Association, Discard)
    return scope.pk is not None and any(model._default_manager.filter(place).exists() for model in models)


def note_memory(to: Destination, fields: Fields, state: State) -> None:
    """Of one that arrives: what a period would do to it."""
    scope = to.scope(fields["scope"])
    if _is_due(fields["occurred_at"], to.period_days(scope)):
        state["is_doomed"] = True
    for name in (scope.name, f"{scope_names.parent_of(scope.name)}/*"):
        if period := state["periods"].get(name):
            period["erases"] |= _is_due(fields["occurred_at"], period["days"])
            # Its own period overrides that of the scope above, but only if it is restored.
            if not period["erases"] and not period["was_filled"]:
                break


def apply_periods(to: Destination, state: State) -> None:
    """After the last line, when it is known what each would erase."""
    for name, period in sorted(state["periods"].items(), key=lambda each: (scope_names.is_pattern(each[0]), each[0])):
        # A file that is cut off may lack its oldest memories, which the whole one would bring later.
        period["erases"] |= not state["ended"] or (not to.options.dry_run and _has_due(to, name, period["days"]))
        what, why = f"{period['days']:,} day{'s' * (period['days'] != 1)}", ""
        if not to.options.retention and (period["erases"] or period["was_filled"]):
            why = "It would erase restored memories." if period["erases"] else "The scope held records before."
            state["withheld"]["retention"] = True
        elif not to.options.dry_run:
            column = "sub_scope_retention_days" if scope_names.is_pattern(name) else "retention_days"
            unset = to.actor.scopes(Level.MANAGE).filter(name=name.removesuffix("/*"), **{column: None})
            if Scope.objects.filter(pk__in=unset).update(**{column: period["days"]}):
                audit.record(to.actor, "scope.retention", scope=name, days=period["days"])
        _list(state, "retention", name, what + (", which erases memories" if period["erases"] and not why else ""), why)
    state["periods"] = {}


def _principal(to: Destination, fields: Fields, state: State) -> None:
    handle = fields["name"]
    row = _existing(to, handle)
    if row is None and handle.startswith("agent:") and to.makes(handle):
        if row := to.principal(handle):
            made = Principal.objects.filter(pk=row.pk)
            made.update(description=fields["description"], is_active=fields["active"])
        state["made"].append(handle)
        _list(state, "agent", handle, "made, with no key" if fields["active"] else "made, and switched off")
    if not fields["scope_required"] or (row and row.scope_required):
        return
    # It only ever narrows, so anybody may ask it of themselves.
    if not to.is_admin and (row != to.actor.principal or to.actor.pins):
        why = _FOR_ADMINS
    else:
        why = "" if row or handle in state["made"] else "No such member has joined."
    if row and not why and not to.options.dry_run:
        Principal.objects.filter(pk=row.pk).update(scope_required=True)
        audit.record(to.actor, f"{row.kind}.change", name=row.name, scope_required=True)
    _list(state, "scope_required", handle, "must name a scope", why)


def _scope(to: Destination, fields: Fields, state: State) -> None:
    days, days_below = fields["retention_days"], fields["sub_scope_retention_days"]
    try:
        scope = to.scope(fields["name"])
    except Problem:
        # Its records are reported, if it has any.
        return
    is_original = scope.name == fields["name"]
    if not (is_original or days or days_below):
        return
    if scope.pk is None and not to.options.dry_run:
        open_scopes([scope])
    may_manage = to.is_admin or scope.owner_id == to.actor.principal.pk or to.actor.may(Level.MANAGE, scope.pk or 0)
    if to.is_admin and is_original and not to.options.dry_run:
        Scope.objects.filter(pk=scope.pk, description="").update(description=fields["description"])
    periods = [
        (scope.name, days, scope.retention_days),
        (f"{scope.name}/*", days_below, scope.sub_scope_retention_days),
    ]
    for name, wanted, standing in periods:
        if not wanted or wanted == standing:
            continue
        below = scope_names.is_pattern(name)
        if not may_manage:
            why = "It needs the manage right."
        elif standing:
            why = "The scope has another period here."
        elif below and ("/" in scope.name or ":" not in scope.name):
            why = "Its sub-scopes went elsewhere."
        else:
            state["periods"][name] = {"days": wanted, "erases": False, "was_filled": holds_records(scope, below=below)}
            continue
        _list(state, "retention", name, f"{wanted:,} day{'s' * (wanted != 1)}", why)


def _grant(to: Destination, fields: Fields, state: State) -> None:
    handle, level, below = fields["to"] or "", Level[fields["level"].upper()], fields["sub_scopes"]
    target, what = fields["scope"] + "/*" * below, f"{handle} may {level.label}"
    row = _existing(to, handle)
    held = Grant.objects.filter(principal=row, scope__name=fields["scope"], sub_scopes=below, level__gte=level)
    if to.is_admin and held.exists():
        return
    if not to.is_admin:
        why = _FOR_ADMINS
    elif row is None and handle not in state["made"]:
        why = "No such member has joined."
    elif (scope := to.scope(fields["scope"])).name != fields["scope"]:
        why = "Its scope went elsewhere."
    elif below and ("/" in scope.name or ":" not in scope.name):
        why = "Its scope has no sub-scopes."
    # An agent that this restore has made has no key, and an empty scope will hold only what the file brings.
    elif not to.options.grants and (handle not in state["made"] or holds_records(scope, below=below)):
        why = "It would widen their rights."
        state["withheld"]["grant"] = True
    else:
        why = ""
        if row and not to.options.dry_run:
            open_scopes([scope])
            Grant.objects.update_or_create(principal=row, scope=scope, sub_scopes=below, defaults={"level": level})
            audit.record(to.actor, "grant.create", to=handle, scope=target, level=level.label)
            live.publish(live.Event(live.Kind.TEAM, to.team.pk))
    _list(state, "grant", target, what, why)


def _source_weight(to: Destination, fields: Fields, state: State) -> None:
    name = sources.source_name(fields["source"])
    if SourceWeight.objects.filter(team=to.team, name=name).exists():
        return
    if to.is_admin and not to.options.dry_run:
        sources.set_weight(to.actor, name, fields["weight"])
    _list(state, "source_weight", name, f"weighs {fields['weight']:g}", "" if to.is_admin else _FOR_ADMINS)


def _existing(to: Destination, handle: str) -> Principal | None:
    kind, _, name = handle.partition(":")
    return Principal.objects.filter(team=to.team, kind=kind, name=name).first()


def _has_due(to: Destination, name: str, days: int) -> bool:
    is_below = Q(scope__parent__name=name.removesuffix("/*"), scope__retention_days=None)
    memories = Memory.objects.filter(is_below if scope_names.is_pattern(name) else Q(scope__name=name), team=to.team)
    return memories.filter(occurred_at__lt=timezone.now() - timedelta(days=days)).exists()


def _is_due(occurred_at: datetime, days: int | None) -> bool:
    return days is not None and occurred_at < timezone.now() - timedelta(days=days)


def _list(state: State, kind: str, of: str, what: str, why: str = "") -> None:
    """Those that were left out come first, so that a long list does not hide them."""
    row = {"kind": kind, "of": of, "what": what, "restored": not why, "why": why or None}
    state["settings"] = sorted([*state["settings"], row], key=lambda each: each["restored"])[:LISTED]
