"""The account page, with one's own keys and ways to sign in."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.utils import timezone
from rest_framework import serializers

from accounts import keys
from core import limits
from core.errors import NotFound
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, action, page
from sso.models import Provider
from sso.second_factor import authenticator_of
from web.fields import Input, Text, Whole

LONGEST_DAYS = 3650


class OwnKeySerializer(Input):
    label = Text(100)  # type: ignore[assignment]
    read_only = serializers.BooleanField(default=False)  # type: ignore[assignment]
    pins = Text(limits.NAME_CHARS * limits.NAMED_SCOPES, default="", allow_blank=True)
    days = Whole(1, LONGEST_DAYS, required=False)


@page
def account(visit: PageRequest) -> HttpResponse:
    own = visit.actor.principal.keys.all()
    ended = Q(revoked_at__isnull=False) | Q(expires_at__lte=timezone.now())
    shows_ended = "ended" in visit.request.GET
    listing = visit.page(own.filter(ended if shows_ended else ~ended), ["-id"])
    user = visit.visitor.user
    linked = user.sso_identities.filter(provider=OuterRef("pk"))
    return visit.render(
        "settings/account.html",
        listing=listing,
        shows_ended=shows_ended,
        ended=own.filter(ended).count(),
        providers=Provider.objects.annotate(is_linked=Exists(linked), linked_as=Subquery(linked.values("label"))),
        has_second_factor=authenticator_of(user) is not None,
    )


@page
def key_form(visit: PageRequest) -> HttpResponse:
    return visit.render("settings/key_form.html")


@action
def make_key(visit: PageRequest) -> HttpResponse:
    asked, member = visit.form(OwnKeySerializer), visit.actor.principal
    issued = keys.issue_key(
        member,
        label=asked["label"],
        # A viewer's key must not start to write on the day that they become an editor.
        read_only=asked["read_only"] or not visit.may_write,
        pinned_scopes=keys.checked_pins(member, asked["pins"]),
        expires_at=timezone.now() + timedelta(days=asked["days"]) if "days" in asked else None,
        by=member.handle,
    )
    return visit.render("settings/key_made.html", secret=issued.secret)


@action
def revoke_key(visit: PageRequest, prefix: str) -> ActionResult:
    key = visit.actor.principal.keys.filter(prefix=prefix).first()
    if key is None:
        raise NotFound("You have no such key.")
    keys.revoke_key(key, by=visit.actor.principal.handle)
    return ActionResult("The key is revoked.")
