"""The routes for webhooks. They take an admin's key that is not pinned."""

from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from web.endpoint import Call, each, endpoint
from web.pagination import PageQuery, list_of
from webhooks import subscriptions
from webhooks.serializers import (
    DeliverySerializer,
    NewWebhookSerializer,
    WebhookSerializer,
    WebhookSwitchSerializer,
    WebhookWithSecretSerializer,
)
from webhooks.subscriptions import NEWEST_FIRST


class WebhookListView(APIView):
    @endpoint("list_webhooks", {200: list_of(WebhookSerializer)}, query=PageQuery)
    def get(self, call: Call) -> Response:
        """The team's webhooks, newest first."""
        return call.page(subscriptions.listed(call.actor), NEWEST_FIRST, each(WebhookSerializer))

    @endpoint("create_webhook", {201: WebhookWithSecretSerializer}, body=NewWebhookSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Send events to a URL from now on."""
        secret = None

        def create() -> str:
            nonlocal secret
            webhook, secret = subscriptions.create(call.actor, **call.body)
            return str(webhook.uid)

        id = call.once(create)
        return Response(_shown(call, id) | {"secret": secret}, status=201)


class WebhookDetailView(APIView):
    @endpoint("switch_webhook", {200: WebhookSerializer}, body=WebhookSwitchSerializer, writes=True)
    def patch(self, call: Call, id: str) -> Response:
        """Switch it on or off. Nothing is queued while it is off."""
        call.once(lambda: subscriptions.switch(call.actor, id, on=call.body["active"]))
        return Response(_shown(call, id))

    @endpoint("delete_webhook", {204: None}, writes=True)
    def delete(self, call: Call, id: str) -> Response:
        """With its log."""
        call.once(lambda: subscriptions.delete(call.actor, id))
        return Response(status=204)


class RotateSecretView(APIView):
    @endpoint("rotate_webhook_secret", {200: WebhookWithSecretSerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Make a new secret. For a day, deliveries are signed with the old one too."""
        made: dict[str, str | None] = {"secret": None}
        call.once(lambda: made.update(secret=subscriptions.rotate(call.actor, id)))
        return Response(_shown(call, id) | made)


class SendTestView(APIView):
    @endpoint("test_webhook", {200: DeliverySerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Queue a `webhook.test`, which is tried once. The log tells how it went."""
        return _delivery(call, call.once(lambda: subscriptions.send_test(call.actor, id).uid))


class DeliveryListView(APIView):
    @endpoint("list_deliveries", {200: list_of(DeliverySerializer)}, query=PageQuery)
    def get(self, call: Call, id: str) -> Response:
        """A webhook's log, newest first."""
        return call.page(subscriptions.find(call.actor, id).deliveries.all(), NEWEST_FIRST, each(DeliverySerializer))


class ResendView(APIView):
    @endpoint("resend_delivery", {200: DeliverySerializer}, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Queue it again under the same `webhook-id`, if the webhook's owner may still see what it is about."""
        return _delivery(call, call.once(lambda: subscriptions.send_again(call.actor, id).uid))


def _shown(call: Call, id: str) -> dict[str, object]:
    return dict(WebhookSerializer(subscriptions.find(call.actor, id)).data)


def _delivery(call: Call, id: object) -> Response:
    return Response(DeliverySerializer(subscriptions.find_delivery(call.actor, str(id))).data)


urlpatterns = [
    path("webhooks", WebhookListView.as_view()),
    path("webhooks/deliveries/<str:id>/resend", ResendView.as_view()),
    path("webhooks/<str:id>", WebhookDetailView.as_view()),
    path("webhooks/<str:id>/rotate", RotateSecretView.as_view()),
    path("webhooks/<str:id>/test", SendTestView.as_view()),
    path("webhooks/<str:id>/deliveries", DeliveryListView.as_view()),
]
