"""The access matrix's page, which shows who can read what."""

from django.contrib import admin
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from accounts import access_matrix
from accounts.admin.base import administered_teams
from accounts.models.teams import DELETED
from core.text import clean

SCOPES_A_PAGE = 100
PRINCIPALS_A_PAGE = 25


def who_can_read_what(request: HttpRequest) -> HttpResponse:
    teams = {str(team.pk): team for team in administered_teams(request)}
    last_seen = teams.get(str(request.session.get("team"))) or next(iter(teams.values()), None)
    team = teams.get(request.GET["team"]) if "team" in request.GET else last_seen
    if team is None:
        raise Http404
    who, where = (clean(request.GET.get(name, "")).strip() for name in ("who", "where"))
    everyone = team.principals.filter(~DELETED, name__icontains=who.rpartition(":")[2]).select_related("user")
    principals = Paginator(everyone, PRINCIPALS_A_PAGE).get_page(request.GET.get("columns"))
    listed = access_matrix.listed_scopes(team).filter(name__icontains=where.removesuffix("/*"))
    scopes = Paginator(listed, SCOPES_A_PAGE).get_page(request.GET.get("rows"))
    context = {
        **admin.site.each_context(request),
        "title": "Who can read what",
        "teams": teams.values(),
        "team": team,
        "who": who,
        "where": where,
        "principals": principals,
        "scopes": scopes,
        "rows": access_matrix.rows(list(scopes), list(principals)),
    }
    return TemplateResponse(request, "admin/accounts/matrix.html", context)
