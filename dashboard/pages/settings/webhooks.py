"""The team's webhooks, and the log of each."""

from datetime import datetime

from django.http import HttpResponse

from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, action, page
from webhooks import subscriptions
from webhooks.models import Event
from webhooks.serializers import NewWebhookSerializer, WebhookSwitchSerializer
from webhooks.subscriptions import NEWEST_FIRST


@page
def webhooks(visit: PageRequest) -> HttpResponse:
    return visit.render("settings/webhooks.html", webhooks=subscriptions.listed(visit.actor).order_by(*NEWEST_FIRST))


@page
def webhook_form(visit: PageRequest) -> HttpResponse:
    visit.actor.require_admin()
    owners = visit.team.principals.filter(is_active=True)
    return visit.render("settings/webhook_form.html", owners=owners, events=Event.choices)


@page
def log(visit: PageRequest, id: str) -> HttpResponse:
    webhook = subscriptions.find(visit.actor, id)
    listing = visit.page(webhook.deliveries.all(), NEWEST_FIRST)
    rows = [
        (delivery, [each | {"at": datetime.fromisoformat(each["at"])} for each in reversed(delivery.attempts)])
        for delivery in listing.rows
    ]
    return visit.render("settings/webhook.html", webhook=webhook, listing=listing, rows=rows)


@action
def create(visit: PageRequest) -> HttpResponse:
    asked = visit.form(NewWebhookSerializer, events=visit.request.POST.getlist("events"))
    _, secret = subscriptions.create(visit.actor, **asked)
    return visit.render("settings/webhook_secret.html", secret=secret)


@action
def rotate(visit: PageRequest, id: str) -> HttpResponse:
    return visit.render("settings/webhook_secret.html", secret=subscriptions.rotate(visit.actor, id), rotated=True)


@action
def switch(visit: PageRequest, id: str) -> ActionResult:
    on = visit.form(WebhookSwitchSerializer)["active"]
    subscriptions.switch(visit.actor, id, on=on)
    return ActionResult(f"The webhook is {'on' if on else 'off'}.")


@action
def delete(visit: PageRequest, id: str) -> ActionResult:
    subscriptions.delete(visit.actor, id)
    return ActionResult("The webhook is deleted.", to=visit.url("settings-webhooks"))


@action
def send_test(visit: PageRequest, id: str) -> ActionResult:
    subscriptions.send_test(visit.actor, id)
    return ActionResult("A test is queued. The log will show how it went.")


@action
def send_again(visit: PageRequest, id: str) -> ActionResult:
    subscriptions.send_again(visit.actor, id)
    return ActionResult("It is queued again.")
