"""Export querysets: which rows go into an export, and each as the fields of its line."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Concat

from accounts.access import Actor
from accounts.models import Grant, Level, Principal, Scope
from facts.models import Assertion, Name
from memories.models import AssociationSource, Link, Memory, Reflection, SourceWeight, Unconsolidated
from memories.working_memory.access import overseen_agents, overseen_slots
from procedures.models import Run, Version
from transfer.exporter import format as spec
from transfer.exporter.columns import Kind

CHUNK_ROWS = 100

Fields = dict[str, Any]


class Selection:
    """Some scopes, as one caller sees them."""

    def __init__(self, actor: Actor, scope_ids: Sequence[int]) -> None:
        self.actor, self.scope_ids = actor, scope_ids

    def rows(self, kind: Kind) -> QuerySet[Any]:
        team, seen = self.actor.team, self.actor.scopes()
        if kind in spec.SETTINGS:
            return self._settings(kind)
        if kind is spec.LINK:
            return Link.objects.filter(team=team, source__scope__in=self.scope_ids, target__scope__in=seen)
        # A summary's own `scope` lags behind a move of its memory.
        place = "memory__scope__in" if kind in (spec.SUMMARY, spec.KEPT_COPY) else "scope__in"
        rows: QuerySet[Any] = kind.model._default_manager.filter(team=team, **{place: self.scope_ids})
        match kind:
            case spec.MEMORY:
                return rows.annotate(consolidated=~Exists(Unconsolidated.objects.filter(pk=OuterRef("pk"))))
            case spec.UPDATE:
                return rows.filter(later__scope__in=self.scope_ids)
            case spec.ENTITY:
                names = Name.objects.filter(entity=OuterRef("pk")).exclude(text=OuterRef("name"))
                return rows.annotate(aliases=ArraySubquery(names.order_by("pk").values("text")))
            case spec.ASSERTION:
                return rows.filter(self._source_is_seen())
            case spec.VERSION:
                return rows.filter(_has_earlier_version())
            case spec.RUN:
                answered, carried = F("procedure__answered_up_to"), F("procedure__carried_up_to")
                return rows.annotate(answered=Q(pk__lte=answered), carried=Q(pk__lte=carried))
            case spec.PROPOSAL:
                runs = Run.objects.filter(procedure=OuterRef("procedure"), pk__lte=OuterRef("runs_up_to"))
                return rows.annotate(last_run=Subquery(runs.order_by("-pk").values("uid")[:1]))
            case spec.LEXICON_LINK:
                return rows.exclude(kind="learned")
            case spec.SLOT:
                return overseen_slots(self.actor, self.scope_ids)
            case spec.CLEARED_TURNS:
                turns = Memory.objects.filter(
                    scope=OuterRef("scope"), session=OuterRef("session"), pk__lte=OuterRef("up_to")
                )
                last_turn = Subquery(turns.order_by("-pk").values("uid")[:1])
                return rows.filter(self._is_overseen(), Exists(turns)).annotate(last_turn=last_turn)
            case spec.SETTLED_REFLECTION:
                return rows.filter(Q(owner=None) | self._is_overseen()).exclude(state=Reflection.State.WAITING)
        return rows

    def records(self, kind: Kind, rows: QuerySet[Any] | None = None) -> Iterator[Fields]:
        """In the order of arrival, unless `rows` are given."""
        rows = self.rows(kind).order_by("pk") if rows is None else rows
        helpers = {spec.SUMMARY: ["member_ids", "revisions"], spec.ENTITY: ["aliases"], spec.FACT: ["assertion_ids"]}
        paths = [column.path or name for name, column in kind.columns.items()]
        stream = rows.values("pk", *paths, *helpers.get(kind, [])).iterator(CHUNK_ROWS)
        while chunk := list(islice(stream, CHUNK_ROWS)):
            for row, extras in zip(chunk, self._extras(kind, chunk), strict=True):
                # A fact whose every source has moved out of sight would be a claim without grounds.
                if kind is not spec.FACT or extras["assertions"]:
                    yield self._fields(kind, row) | extras

    def _settings(self, kind: Kind) -> QuerySet[Any]:
        """Only those that differ from a new one's. Grants and other people's settings are an admin's to see."""
        actor, scopes = self.actor, Scope.objects.filter(pk__in=self.scope_ids)
        is_admin = actor.is_admin and not actor.pins
        grants = Grant.objects.filter(scope__in=scopes) if is_admin else Grant.objects.none()
        match kind:
            case spec.GRANT:
                names = (When(level=level, then=Value(name)) for level, name in Level.choices)
                return grants.annotate(level_name=Case(*names))
            case spec.PRINCIPAL:
                concerned = Q(pk__in=scopes.values("owner")) | Q(pk__in=grants.values("principal"))
                rows = Principal.objects.filter(concerned).annotate(full_name=Concat("kind", Value(":"), "name"))
                if is_admin:
                    return rows.filter(Q(kind=Principal.Kind.AGENT) | Q(scope_required=True))
                return rows.filter(pk=actor.principal.pk, scope_required=True)
            case spec.SCOPE:
                whole = scopes.filter(pk__in=actor.parents_to_read())
                # A sub-scope that travels without its parent takes the period along that it had from there.
                is_alone = Q(retention_days=None, parent__isnull=False) & ~Q(parent__in=whole)
                return scopes.annotate(
                    days=Case(When(is_alone, then="parent__sub_scope_retention_days"), default="retention_days"),
                    days_below=Case(When(pk__in=whole, then="sub_scope_retention_days")),
                ).filter(Q(kind=Scope.Kind.NAMED) | ~Q(description="") | Q(days__gt=0) | Q(days_below__gt=0))
        is_whole_team = is_admin and actor.scopes().count() == len(self.scope_ids)
        return SourceWeight.objects.filter(team=actor.team) if is_whole_team else SourceWeight.objects.none()

    def _is_overseen(self) -> Q:
        return Q(owner=self.actor.principal) | Q(owner__in=overseen_agents(self.actor))

    @cached_property
    def _handles(self) -> dict[int, str]:
        return {each.pk: each.handle for each in Principal.objects.filter(team=self.actor.team)}

    def _source_is_seen(self) -> Q:
        return Q(source=None) | Q(source__scope__in=self.actor.scopes())

    def _fields(self, kind: Kind, row: Fields) -> Fields:
        fields: Fields = {}
        for name, column in kind.columns.items():
            value = row[column.path or name]
            fields[name] = self._handles.get(value) if column.is_principal else None if value == column.empty else value
        if "steps" in fields:
            fields["steps"] = [{key: step[key] for key in spec.STEP_FIELDS if key in step} for step in fields["steps"]]
        return fields

    def _extras(self, kind: Kind, chunk: list[Fields]) -> list[Fields]:
        ids = [row["pk"] for row in chunk]
        match kind:
            case spec.SUMMARY:
                members = {pk for row in chunk for pk in row["member_ids"]}
                uids = _uids(Memory.objects.visible_to(self.actor).filter(pk__in=members))
                pairs = [zip(row["member_ids"], row["revisions"], strict=True) for row in chunk]
                return [{"members": [{"memory": uids.get(pk), "revision": at} for pk, at in each]} for each in pairs]
            case spec.ENTITY:
                return [{"aliases": row["aliases"]} for row in chunk]
            case spec.FACT:
                stating = {pk for row in chunk for pk in row["assertion_ids"]}
                uids = _uids(Assertion.objects.filter(self._source_is_seen(), pk__in=stating))
                return [{"assertions": [uids[pk] for pk in row["assertion_ids"] if pk in uids]} for row in chunk]
            case spec.PROCEDURE:
                firsts = Version.objects.filter(~_has_earlier_version(), procedure__in=ids)
                found = {version["procedure"]: version for version in self.records(spec.VERSION, firsts)}
                return [{"first_version": found[row["uid"]]} for row in chunk]
            case spec.LEXICON_LINK:
                taught = AssociationSource.objects.filter(association__in=ids, memory__scope__in=self.actor.scopes())
                sources = defaultdict(list)
                for pk, memory, revision in taught.order_by("pk").values_list("association", "memory__uid", "revision"):
                    sources[pk].append({"memory": memory, "revision": revision})
                return [{"sources": sources[pk]} for pk in ids]
        return [{} for _ in chunk]


def _has_earlier_version() -> Exists:
    return Exists(Version.objects.filter(procedure=OuterRef("procedure"), number__lt=OuterRef("number")))


def _uids(rows: QuerySet[Any]) -> dict[int, UUID]:
    return dict(rows.values_list("pk", "uid"))
