from rest_framework import serializers

from core import limits
from web.fields import Choice, Input, Items, Label, Moment, Text
from webhooks.models import Delivery, Event, Webhook


class NewWebhookSerializer(Input):
    owner = Text(limits.NAME_CHARS, help_text="Such as `agent:bud`. It hears only of what this one may read.")
    url = Text(limits.WEBHOOK_URL_CHARS)
    events = Items(Choice(Event.values), len(Event), allow_empty=False)


class WebhookSwitchSerializer(Input):
    active = serializers.BooleanField()


class WebhookSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    owner = serializers.CharField(source="owner.handle")
    url = serializers.CharField()
    events = serializers.ListField(child=serializers.CharField())
    active = serializers.BooleanField(source="is_on")
    off_reason = Label(help_text=", ".join(Webhook.Off.values))
    failing_since = Moment(allow_null=True, help_text="No attempt has succeeded since.")
    created_at = Moment()


class WebhookWithSecretSerializer(WebhookSerializer):
    secret = serializers.CharField(allow_null=True, help_text="Shown once: null in a repeat of the request.")


class DeliveryAttemptSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    status = serializers.IntegerField(allow_null=True, help_text="Of the receiver's answer, if it gave one.")
    duration_ms = serializers.IntegerField()
    error = Label()


class DeliverySerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid", help_text="The `webhook-id` of every attempt.")
    type = serializers.CharField(source="event")
    data = serializers.DictField(child=serializers.CharField())  # type: ignore[assignment]
    state = serializers.ChoiceField(Delivery.State.values)
    attempts = DeliveryAttemptSerializer(many=True, help_text="The latest, oldest first.")
    next_attempt_at = Moment(allow_null=True)
    created_at = Moment()
