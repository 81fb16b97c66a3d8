from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import team_config
from accounts.access import Actor
from accounts.models.llm import MOST_DAILY_TOKENS
from accounts.rest import Call, endpoint
from core.api.fields import Input, Label, Moment, Text, Whole
from core.llm.endpoint import KEY_CHARS, MODEL_CHARS, URL_CHARS


def _removable(chars: int, about: str) -> Text:
    return Text(chars, required=False, allow_blank=True, allow_null=True, help_text=f"{about} Null removes it.")


class ConfigChange(Input):
    llm_url = _removable(URL_CHARS, "A full chat-completions URL. Changing it drops the stored key.")
    llm_key = _removable(KEY_CHARS, "Never shown again. With no URL, it is a key for Gemini.")
    llm_model = _removable(MODEL_CHARS, "The model's name.")
    llm_daily_tokens = Whole(0, MOST_DAILY_TOKENS, required=False, help_text="For each team.")
    llm_extraction = serializers.BooleanField(required=False, help_text="The one field that a team's admin may set.")


class ConfigSerializer(serializers.Serializer):
    llm_configured = serializers.BooleanField()
    llm_url = Label(help_text="Shown to server admins only.")
    llm_key_set = serializers.BooleanField()
    llm_model = Label()
    llm_set_by_environment = serializers.ListField(child=serializers.CharField(), allow_null=True)
    llm_daily_tokens = serializers.IntegerField(allow_null=True)
    llm_extraction = serializers.BooleanField(help_text="This and the following are of the caller's team.")
    llm_tokens_today = serializers.IntegerField(allow_null=True)
    llm_requests_today = serializers.IntegerField(allow_null=True)
    llm_last_failure = Label(help_text="Today's.")
    llm_paused_until = Moment(allow_null=True)


class Config(APIView):
    @endpoint("get_config", {200: ConfigSerializer})
    def get(self, call: Call) -> Response:
        """The server's LLM. Admins also get the team's budget and use of it."""
        return _shown(call.actor)

    @endpoint("change_config", {200: ConfigSerializer}, body=ConfigChange)
    def patch(self, call: Call) -> Response:
        """Set the server's LLM (server admins), or switch LLM extraction for the team (its admins)."""
        team_config.change(call.actor, call.body)
        return _shown(call.actor)


def _shown(actor: Actor) -> Response:
    return Response(ConfigSerializer(team_config.read(actor)).data)


urlpatterns = [path("config", Config.as_view())]
