from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.rest import Call, endpoint, scopes_field
from brainkeep.context.building import DEFAULT_TOKENS, build_context
from core import limits
from core.api.fields import Input, Moment, Text, Whole
from memories.api.recall import rerank_field


class ContextRequest(Input):
    misnomers = {"q": "query", "budget": "max_tokens", "limit": "max_tokens"}

    query = Text(limits.QUERY_CHARS, default="", allow_blank=True, help_text="Left out: the newest memories.")
    session = Text(limits.NAME_CHARS, required=False, help_text="Whose working memory to include. It filters nothing.")
    max_tokens = Whole(1, limits.CONTEXT_TOKENS, default=DEFAULT_TOKENS)
    scopes = scopes_field()
    rerank = rerank_field()
    reinforce = serializers.BooleanField(default=True, help_text="Count this as a use of the memories that it quotes.")
    now = Moment(required=False, help_text='What "last week", activation and current facts are reckoned from.')


class ContextSourceSerializer(serializers.Serializer):
    ref = serializers.CharField(help_text="As it stands in the text, in brackets.")
    id = serializers.UUIDField()
    kind = serializers.CharField(help_text="fact, relation, slot, turn, memory, procedure or reflection")
    scope = serializers.CharField()


class ContextSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="Empty where there is nothing to say, or no room to say it.")
    tokens = serializers.IntegerField(help_text="An estimate on the high side. Never above `max_tokens`.")
    sources = ContextSourceSerializer(many=True)
    truncated = serializers.BooleanField(help_text="Whether the budget left something out or cut it short.")
    degraded = serializers.ListField(child=serializers.CharField())


class BuildContext(APIView):
    @endpoint("context", {200: ContextSerializer}, body=ContextRequest)
    def post(self, call: Call) -> Response:
        """What an agent should know before it answers, as text for its prompt."""
        return Response(ContextSerializer(build_context(call.actor, **call.body)).data)


urlpatterns = [path("context", BuildContext.as_view())]
