"""The page request. One request by a member: who they are, which scopes they are looking at, and what they sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from rest_framework import serializers

from accounts import scope_names
from accounts.access import Actor
from accounts.access_matrix import closed_to_agents
from accounts.models import Level, Team
from core.errors import Invalid
from core.text import clean
from dashboard.audiences import Audience, OwnRecords, audience_of
from dashboard.membership import Visitor
from language.masking import masking
from web.fields import Input
from web.pagination import Row, damaged_cursor, paginate, paginate_back
from web.validation import validate

Records = TypeVar("Records", bound=QuerySet[Any, Any])

PAGE_ROWS = 50
# A form suggests this many scopes. Any other can be typed.
SUGGESTED_SCOPES = 200


@dataclass(frozen=True)
class Listing(Generic[Row]):
    """One page of rows, for parts/pager.html."""

    rows: list[Row]
    next_url: str | None
    previous_url: str | None = None
    first_url: str | None = None


@dataclass(frozen=True)
class PageRequest:
    """Templates know it as `visit`."""

    request: HttpRequest
    visitor: Visitor
    actor: Actor

    @property
    def team(self) -> Team:
        return self.actor.team

    @cached_property
    def scope(self) -> str:
        """What the scope switcher is set to: a name, a pattern, or nothing."""
        return clean(self.request.GET.get("scope", ""))

    @property
    def scopes(self) -> list[str] | None:
        """As the `scopes` of a read. With none chosen, an admin sees all, and others what the API would give them."""
        if self.scope:
            return [self.scope]
        return [scope_names.EVERYTHING] if self.actor.is_admin else None

    @cached_property
    def scope_ids(self) -> list[int]:
        return self.actor.scopes_to_read(self.scopes)

    def among(self, records: Records) -> Records:
        """Those that lie in the scopes in view."""
        return records.filter(team=self.team, scope__in=self.scope_ids)

    @property
    def one_scope(self) -> str:
        """The chosen scope, where that is exactly one."""
        return "" if scope_names.is_pattern(self.scope) else self.scope

    @property
    def may_write(self) -> bool:
        return not self.actor.is_read_only

    @cached_property
    def writable(self) -> frozenset[int]:
        """The ids of the scopes whose records get controls."""
        return frozenset(self.actor.scopes(Level.WRITE).values_list("pk", flat=True))

    @cached_property
    def manageable(self) -> frozenset[int]:
        return frozenset(self.actor.scopes(Level.MANAGE).values_list("pk", flat=True))

    @cached_property
    def writable_names(self) -> list[str]:
        scopes = self.actor.scopes(Level.WRITE).order_by("-parent", "name")
        return list(scopes.values_list("name", flat=True)[:SUGGESTED_SCOPES])

    @property
    def write_scope(self) -> str:
        """Where a new record goes unless its form says otherwise."""
        is_open = self.one_scope and self.actor.scopes(Level.WRITE).filter(name=self.one_scope).exists()
        return self.one_scope if is_open else self.actor.principal.handle

    @cached_property
    def audiences(self) -> list[Audience]:
        """What every form for a new record offers: the whole team, or the member alone."""
        scopes = self.actor.scopes(Level.WRITE).filter(name__in=[scope_names.SHARED, self.actor.principal.handle])
        return [audience_of(self.actor, scope) for scope in scopes.order_by("-name")]

    @property
    def chosen_audience(self) -> Audience | None:
        """That of the switcher's scope, where a record can go there."""
        scope = self.actor.scopes(Level.WRITE).filter(name=self.one_scope).first()
        return audience_of(self.actor, scope) if scope else None

    @cached_property
    def closed_to_agents(self) -> frozenset[int]:
        """The ids of the scopes that no agent holds."""
        return frozenset(closed_to_agents(self.team).values_list("pk", flat=True))

    @property
    def private_records(self) -> OwnRecords | None:
        """Those of the member's own scope, where that is in view, theirs to share, and closed to agents."""
        own = self.actor.scopes(Level.WRITE).filter(name=self.actor.principal.handle).first()
        return OwnRecords(own) if own and own.pk in self.scope_ids and own.pk in self.closed_to_agents else None

    def url(self, route: str, /, *args: Any, **query: Any) -> str:
        """An address in the dashboard that keeps the team and the chosen scope. Empty values are left out."""
        query = {"team": self.team.pk, "scope": self.scope, **query}
        return reverse(route, args=args, query={name: value for name, value in query.items() if _is_given(value)})

    def here(self, **changes: Any) -> str:
        """This page's address with some parameters changed, back at the first page of rows."""
        query = self.request.GET.copy()
        for name, value in {"team": self.team.pk, "cursor": None, **changes}.items():
            query.setlist(name, [str(value)] if _is_given(value) else [])
        return f"{self.request.path}?{query.urlencode()}"

    @masking()
    def render(self, template: str, /, **context: Any) -> HttpResponse:
        in_dialog = self.request.headers.get("HX-Target") == "dialog"
        frame = {"visit": self, "visitor": self.visitor, "in_dialog": in_dialog}
        return render(self.request, f"dashboard/{template}", frame | context)

    def form(self, shape: type[Input], /, **given: Any) -> dict[str, Any]:
        """The posted fields, checked as the API checks them. `given` stands in for fields that need parsing first."""
        fields = _fields(shape, self.request.POST, keep_blank=True)
        return validate(shape, fields | _typed_scope(self.request.POST) | given, self.team.zone)

    def query(self, shape: type[Input]) -> dict[str, Any]:
        """As `form`, for the address."""
        return validate(shape, _fields(shape, self.request.GET, keep_blank=False), self.team.zone)

    def page(self, rows: QuerySet[Row], order: Sequence[str], limit: int = PAGE_ROWS) -> Listing[Row]:
        """Where the rows after the cursor have all gone, it is the last page that is left."""
        cursor = self.request.GET.get("cursor") or None
        page = paginate(rows, order, limit, cursor)
        if cursor and not page.rows:
            cursor = paginate_back(rows, order, limit, cursor).next_cursor
            page = paginate(rows, order, limit, cursor)
        following = self.here(cursor=page.next_cursor) if page.next_cursor else None
        if not cursor or not (before := paginate_back(rows, order, limit, cursor)).rows:
            return Listing(page.rows, following)
        return Listing(page.rows, following, self.here(cursor=before.next_cursor), self.here())

    def page_of_ranked(self, ranked: list[Row]) -> Listing[Row]:
        """As `page`, for the results of a search. They have no column to go by, so the cursor is a page's number."""
        try:
            asked = int(self.request.GET.get("cursor") or 1)
        except ValueError:
            raise damaged_cursor() from None
        page = Paginator(ranked, PAGE_ROWS).get_page(asked)
        following = self.here(cursor=page.number + 1) if page.has_next() else None
        if not page.has_previous():
            return Listing(list(page), following)
        return Listing(
            list(page), following, self.here(cursor=page.number - 1 if page.number > 2 else None), self.here()
        )


def _typed_scope(sent: QueryDict) -> dict[str, str]:
    """Where parts/audience_field.html names its scope in the text field. With no choice made, there is no default."""
    if "other_scope" not in sent or sent.get("scope"):
        return {}
    if "scope" not in sent or not (name := clean(sent.get("other_scope", "")).strip()):
        raise Invalid.field("scope", "Choose who can see it, or give the name of a scope.")
    return {"scope": name}


def _is_given(value: Any) -> bool:
    return value is not None and value != ""


def _fields(shape: type[Input], sent: QueryDict, *, keep_blank: bool) -> dict[str, Any]:
    """A browser sends every field of a form. An empty one is not given, unless it is required or can be emptied."""
    data: dict[str, Any] = {}
    for name, field in shape._declared_fields.items():
        if name not in sent:
            continue
        values = [clean(value).replace("\r\n", "\n") for value in sent.getlist(name)]
        if isinstance(field, serializers.ListField):
            if (items := [value for value in values if value]) or keep_blank:
                data[name] = items
        elif values[-1]:
            data[name] = values[-1]
        elif keep_blank and (field.required or field.allow_null or getattr(field, "allow_blank", False)):
            data[name] = "" if isinstance(field, serializers.CharField) else None
    return data
