"""The team's members, and inviting more."""

from django.http import HttpResponse
from django.urls import reverse

from accounts import invitations
from accounts.models import Member, Role
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, action, page
from web.fields import Choice, Input, Text, Whole

SHOWN_INVITATIONS = 100


class NewInvitationSerializer(Input):
    role = Choice(Role.values)
    days = Whole(1, invitations.LONGEST_DAYS)
    label = Text(100, default="", allow_blank=True)  # type: ignore[assignment]


@page
def members(visit: PageRequest) -> HttpResponse:
    visit.actor.require_admin()
    return visit.render(
        "settings/members.html",
        listing=visit.page(Member.objects.filter(team=visit.team).select_related("user"), ["name"]),
        waiting=invitations.waiting(visit.team).order_by("-pk")[:SHOWN_INVITATIONS],
    )


@page
def invitation_form(visit: PageRequest) -> HttpResponse:
    visit.actor.require_admin()
    return visit.render("settings/invite.html")


@action
def invite(visit: PageRequest) -> HttpResponse:
    asked = visit.form(NewInvitationSerializer)
    path = reverse("invitation", args=[invitations.invite(visit.actor, **asked)])
    return visit.render("settings/invited.html", address=visit.request.build_absolute_uri(path), **asked)


@action
def revoke_invitation(visit: PageRequest, id: int) -> ActionResult:
    invitations.revoke(visit.actor, id)
    return ActionResult("The link no longer works.")
