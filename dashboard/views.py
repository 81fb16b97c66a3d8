"""View decorators: a `page` shows, and an `action` changes. Both receive a PageRequest, and may raise a Problem."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh, reswap, trigger_client_event

from accounts.access import Actor
from core.decorators import allowing
from core.errors import Problem
from core.text import shorten
from dashboard.edit_conflicts import EditConflict
from dashboard.errors import in_plain_words, reason_of
from dashboard.membership import View, Visitor, came_from, signed_in
from dashboard.page_request import PageRequest
from language.masking import masking

# These travel in a header, which a proxy may hold to 4 kB.
TOLD_CHARS = 300
MARKED_FIELDS = 10


@dataclass(frozen=True)
class Undo:
    """The action that takes another one back."""

    url: str
    fields: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ActionResult:
    """What an action answers. The browser says the message, and goes `to` a page or refreshes the one that it is on."""

    message: str
    to: str = ""
    undo: Undo | None = None


def page(view: Callable[..., HttpResponse]) -> View:
    """It reads all text with its secrets masked."""
    return allowing("GET", "HEAD")(_visited(masking()(view)))


def action(view: Callable[..., ActionResult | HttpResponse]) -> View:
    """One that has more to show than a message, such as a new key, answers with a rendered template instead."""

    @wraps(view)
    def act(visit: PageRequest, **path: Any) -> HttpResponse:
        outcome = view(visit, **path)
        return _done(visit, outcome) if isinstance(outcome, ActionResult) else outcome

    return allowing("POST")(_visited(act))


def _visited(view: Callable[..., HttpResponse]) -> View:
    @signed_in
    @wraps(view)
    def visited(request: HttpRequest, visitor: Visitor, **path: Any) -> HttpResponse:
        if visitor.member is None:
            if _by_htmx(request):
                return HttpResponseClientRefresh()
            return render(request, "dashboard/no_team.html", {"visitor": visitor})
        visit = PageRequest(request, visitor, Actor(visitor.member))
        with timezone.override(visit.team.zone):
            try:
                return view(visit, **path)
            except Problem as problem:
                return _refused(visit, problem)

    return visited


def _done(visit: PageRequest, done: ActionResult) -> HttpResponse:
    request = visit.request
    if _by_htmx(request) and not done.to:
        response = HttpResponse(status=HTTPStatus.NO_CONTENT)
        if done.undo:
            # An undo may name many records, and so goes in the body.
            response = reswap(JsonResponse(asdict(done.undo)), "none")
        return trigger_client_event(response, "done", {"message": shorten(done.message, TOLD_CHARS)})
    messages.success(request, done.message)
    if _by_htmx(request):
        return HttpResponseClientRedirect(done.to)
    return redirect(done.to or came_from(request) or visit.url("overview"))


def _refused(visit: PageRequest, problem: Problem) -> HttpResponse:
    if not _by_htmx(visit.request):
        return _problem_page(visit, problem)
    # A slip in a form is an ordinary answer. With a 4xx status the browser would log it as a fault of the page.
    is_slip = problem.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.CONFLICT)
    response = HttpResponse(status=HTTPStatus.OK if is_slip else problem.status)
    if isinstance(problem, EditConflict):
        response = JsonResponse({"holds": problem.holds, "resend": problem.resend})
    response["HX-Push-Url"] = "false"
    told = {
        "message": shorten(in_plain_words(problem), TOLD_CHARS),
        "reason": shorten(reason_of(problem), TOLD_CHARS),
        "fields": [shorten(name, 50) for name in problem.fields][:MARKED_FIELDS],
    }
    return trigger_client_event(reswap(response, "none"), "refused", told)


def _problem_page(visit: PageRequest, problem: Problem) -> HttpResponse:
    response = visit.render("problem.html", problem=problem, why=in_plain_words(problem))
    if "Live-Refresh" in visit.request.headers and problem.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        # An open page that learns that its record is gone is at no fault either.
        response["Live-Gone"] = "true"
    else:
        response.status_code = problem.status
    return response


def _by_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers
