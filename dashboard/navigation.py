"""The sidebar: the sections, and the scope switcher."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from django.db.models import Exists, OuterRef
from django.http import HttpResponse, QueryDict

from accounts.models import Scope
from core.text import clean
from dashboard.page_request import PageRequest
from dashboard.views import page

LISTED_SCOPES = 40


@dataclass(frozen=True)
class Section:
    name: str
    path: str
    icon: str
    # `g`, then this key, goes there.
    key: str

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(f"{self.path}/")


GROUPS = {
    "": [
        Section("Overview", "/", "layout-dashboard", "o"),
        Section("Inbox", "/inbox", "inbox", "i"),
        Section("Recall lab", "/recall", "flask-conical", "r"),
    ],
    "Knowledge": [
        Section("Memories", "/memories", "brain", "m"),
        Section("Profiles", "/profiles", "users", "e"),
        Section("Decisions", "/decisions", "git-fork", "d"),
        Section("Facts", "/facts", "table-2", "f"),
        Section("Procedures", "/procedures", "list-checks", "p"),
    ],
    "Workings": [
        Section("Health", "/health", "heart-pulse", "h"),
        Section("Attention", "/attention", "funnel", "a"),
        Section("Lexicon", "/lexicon", "link-2", "l"),
        Section("Working memory", "/working", "sticky-note", "w"),
        Section("Sleep", "/sleep", "moon", "z"),
        Section("Upkeep", "/upkeep", "wrench", "u"),
    ],
    "Team": [
        Section("Data", "/data", "arrow-down-up", "t"),
        Section("Settings", "/settings", "settings", "s"),
    ],
}


@page
def scope_choices(visit: PageRequest) -> HttpResponse:
    """Loaded when the switcher opens and as one types in it, since a team may have thousands of scopes."""
    typed = clean(visit.request.GET.get("find", "")).strip()
    mine = visit.actor.scopes()
    scopes = mine.filter(name__icontains=typed).annotate(has_children=Exists(mine.filter(parent=OuterRef("pk"))))
    found = list(scopes.order_by("-parent", "name")[: LISTED_SCOPES + 1])
    choices = [] if typed else [("", "All scopes" if visit.actor.is_admin else "My scopes")]
    if not typed and not visit.actor.is_admin and mine.filter(kind=Scope.Kind.SUB).exists():
        choices.append(("*", "My scopes and sub-scopes"))
    for scope in found[:LISTED_SCOPES]:
        choices.append((scope.name, scope.name))
        if scope.has_children:
            choices.append((f"{scope.name}/*", f"{scope.name}/*"))
    links = [(_in_scope(visit, name), label, name == visit.scope) for name, label in choices]
    return visit.render("parts/scope_choices.html", links=links, is_cut=len(found) > LISTED_SCOPES)


def _in_scope(visit: PageRequest, name: str) -> str:
    """The list that the browser is on, with its filters, in another scope. A record's page leads to its section."""
    try:
        current = urlsplit(visit.request.headers.get("HX-Current-URL", ""))
    except ValueError:
        current = urlsplit("")
    section = next((each for group in GROUPS.values() for each in group if each.holds(current.path)), GROUPS[""][0])
    query = QueryDict(current.query if current.path == section.path else "", mutable=True)
    query.pop("cursor", None)
    query["team"] = str(visit.team.pk)
    query.setlist("scope", [name] if name else [])
    return f"{section.path}?{query.urlencode()}"
