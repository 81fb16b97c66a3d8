"""The routes for the caller's key, scopes, jobs and LLM settings."""

from typing import Any

from django.db.models import Case, Exists, Max, OuterRef, Value, When
from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import llm_settings
from accounts.access import Actor
from accounts.jobs import find_job
from accounts.models import Agent, Level, Scope
from accounts.models.llm import MOST_DAILY_TOKENS
from accounts.models.teams import LLM_INSTRUCTIONS_CHARS
from core import limits
from inference.llm.endpoint import KEY_CHARS, MODEL_CHARS, URL_CHARS
from inference.llm.errors import Reason
from web.endpoint import Call, each, endpoint
from web.fields import Input, Label, Moment, Text, Whole
from web.pagination import PageQuery, list_of
from web.serializers import JobSerializer


class AgentSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = Label()
    scope = serializers.CharField(source="handle")
    scope_required = serializers.BooleanField()
    active = serializers.BooleanField(source="is_active")
    last_seen_at = Moment(allow_null=True, help_text="To the minute.")
    created_at = Moment()


class ScopeSerializer(serializers.Serializer):
    name = serializers.CharField()
    kind = serializers.CharField(help_text=", ".join(Scope.Kind.values))
    description = Label()
    owner = serializers.CharField(allow_null=True)
    access = serializers.ChoiceField(Level.labels, help_text="What the caller may do here.")
    last_write_at = Moment(allow_null=True)
    created_at = Moment()


class ScopeQuery(PageQuery):
    prefix = Text(limits.NAME_CHARS, required=False, help_text="Only scopes whose full name starts like this.")


class CallerSerializer(serializers.Serializer):
    team = serializers.CharField()
    time_zone = serializers.CharField(source="team.time_zone")
    kind = serializers.CharField(source="principal.kind", help_text="agent or member")
    name = serializers.CharField(source="principal.name")
    role = serializers.CharField(source="principal.role")
    scope = serializers.CharField(source="principal.handle")
    read_only = serializers.BooleanField(source="is_read_only")  # type: ignore[assignment]
    pinned_scopes = serializers.ListField(child=serializers.CharField(), source="pins")


class Caller(APIView):
    @endpoint("get_caller", {200: CallerSerializer})
    def get(self, call: Call) -> Response:
        """Whose key this is, and what limits it."""
        return Response(CallerSerializer(call.actor).data)


class Agents(APIView):
    @endpoint("list_agents", {200: list_of(AgentSerializer)}, query=PageQuery)
    def get(self, call: Call) -> Response:
        """The agents of the caller's team, by name."""
        agents = Agent.objects.filter(team=call.actor.team).annotate(last_seen_at=Max("keys__last_used_at"))
        return call.page(agents, ["name"], each(AgentSerializer))


class Scopes(APIView):
    @endpoint("list_scopes", {200: list_of(ScopeSerializer)}, query=ScopeQuery)
    def get(self, call: Call) -> Response:
        """The scopes that the caller may read, by name."""
        levels: list[Any] = [
            When(Exists(call.actor.scopes(level).filter(pk=OuterRef("pk"))), then=Value(level.label))
            for level in (Level.MANAGE, Level.WRITE)
        ]
        scopes = call.actor.scopes().filter(name__startswith=call.query.get("prefix", "")).select_related("owner")
        return call.page(scopes.annotate(access=Case(*levels, default=Value("read"))), ["name"], each(ScopeSerializer))


class OneJob(APIView):
    @endpoint("get_job", {200: JobSerializer})
    def get(self, call: Call, id: str) -> Response:
        """How far a job has come, and its result once it is done."""
        return Response(JobSerializer(find_job(call.actor, id)).data)


def _removable(chars: int, about: str) -> Text:
    return Text(chars, required=False, allow_blank=True, allow_null=True, help_text=f"{about} Null removes it.")


class ConfigChange(Input):
    llm_url = _removable(URL_CHARS, "A full chat-completions URL. Changing it drops the stored key.")
    llm_key = _removable(KEY_CHARS, "Never shown again. With no URL, it is a key for Gemini.")
    llm_model = _removable(MODEL_CHARS, "The model's name.")
    llm_daily_tokens = Whole(0, MOST_DAILY_TOKENS, required=False, help_text="For each team.")
    llm_extraction = serializers.BooleanField(required=False, help_text="A team's admin may set this.")
    llm_instructions = _removable(LLM_INSTRUCTIONS_CHARS, "What the LLM should keep. A team's admin may set this.")


class ConfigSerializer(serializers.Serializer):
    llm_configured = serializers.BooleanField()
    llm_url = Label(help_text="Shown to server admins only.")
    llm_key_set = serializers.BooleanField()
    llm_model = Label()
    llm_set_by_environment = serializers.ListField(child=serializers.CharField(), allow_null=True)
    llm_daily_tokens = serializers.IntegerField(allow_null=True)
    llm_extraction = serializers.BooleanField(help_text="This and the following are of the caller's team.")
    llm_instructions = Label()
    llm_last_success_at = Moment(allow_null=True, help_text="When the LLM last gave a usable answer.")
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
        """Set the server's LLM (server admins), or the team's extraction and instructions (its admins)."""
        llm_settings.change(call.actor, call.body)
        return _shown(call.actor)


class TrialSerializer(serializers.Serializer):
    ok = serializers.BooleanField()
    message = serializers.CharField()
    reason = serializers.CharField(allow_null=True, help_text=f"Why it failed: {', '.join(Reason)}.")


class ConfigTest(APIView):
    @endpoint("test_llm", {200: TrialSerializer})
    def post(self, call: Call) -> Response:
        """Ask the LLM a small question, as an admin. No stored text is sent. An answer ends the team's pause."""
        return Response(TrialSerializer(llm_settings.try_out(call.actor)).data)


def _shown(actor: Actor) -> Response:
    return Response(ConfigSerializer(llm_settings.read(actor)).data)


urlpatterns = [
    path("me", Caller.as_view()),
    path("agents", Agents.as_view()),
    path("scopes", Scopes.as_view()),
    path("jobs/<str:id>", OneJob.as_view()),
    path("config", Config.as_view()),
    path("config/test", ConfigTest.as_view()),
]
