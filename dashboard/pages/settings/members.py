"""The team's members: inviting more, and deleting one."""

from allauth.mfa.models import Authenticator
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.urls import reverse

from accounts import invitations
from accounts.models import Member, Role
from core.errors import Invalid, NotFound
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, action, page
from erase import member as deletion
from sso.models import Provider
from web.fields import Choice, Input, Text, Whole

SHOWN_INVITATIONS = 100


class NewInvitationSerializer(Input):
    role = Choice(Role.values)
    days = Whole(1, invitations.LONGEST_DAYS)
    label = Text(100, default="", allow_blank=True)  # type: ignore[assignment]


class DeletionSerializer(Input):
    typed = Text(200)


@page
def members(visit: PageRequest) -> HttpResponse:
    visit.actor.require_admin()
    everyone = Member.objects.filter(team=visit.team).annotate(
        has_second_factor=Exists(Authenticator.objects.filter(user=OuterRef("user"), type=Authenticator.Type.TOTP)),
        providers=ArraySubquery(Provider.objects.filter(identities__user=OuterRef("user")).values("name")),
    )
    return visit.render(
        "settings/members.html",
        listing=visit.page(everyone.select_related("user"), ["name"]),
        waiting=invitations.waiting(visit.team).order_by("-pk")[:SHOWN_INVITATIONS],
        scopes_left=deletion.scopes_left().filter(team=visit.team).count(),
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


@page
def deletion_form(visit: PageRequest, id: int) -> HttpResponse:
    return visit.render("settings/delete_member.html", preview=deletion.preview(visit.visitor.user, _find(visit, id)))


@action
def delete_member(visit: PageRequest, id: int) -> ActionResult:
    member = _find(visit, id)
    if visit.form(DeletionSerializer)["typed"].strip() != member.name:
        raise Invalid("That is not this member's name. Nobody was deleted.", fields={"typed": ["Type their name."]})
    deletion.delete_member(visit.visitor.user, member)
    return ActionResult(f"Deleted {member.name}. Their own scopes are being erased.", to=visit.url("settings-members"))


def _find(visit: PageRequest, id: int) -> Member:
    visit.actor.require_admin()
    if (member := Member.objects.filter(team=visit.team, pk=id).first()) is None:
        raise NotFound("There is no such member.")
    return member
