"""The serializer of a request for context, shared by REST, MCP and the dashboard."""

from rest_framework import serializers

from context.builder import DEFAULT_TOKENS
from core import limits
from memories.recall.serializers import rerank_field
from web.endpoint import scopes_field
from web.fields import Input, Moment, Text, Whole


class ContextRequest(Input):
    misnomers = {"q": "query", "budget": "max_tokens", "limit": "max_tokens"}

    query = Text(limits.QUERY_CHARS, default="", allow_blank=True, help_text="Left out: the newest memories.")
    session = Text(limits.NAME_CHARS, required=False, help_text="Whose working memory to include. It filters nothing.")
    speaker = Text(
        limits.NAME_CHARS,
        required=False,
        help_text="Whose profile to show. By default the user of `session`, else the only user in the scopes.",
    )
    max_tokens = Whole(1, limits.CONTEXT_TOKENS, default=DEFAULT_TOKENS)
    scopes = scopes_field()
    rerank = rerank_field()
    reinforce = serializers.BooleanField(default=True, help_text="Count this as a use of the memories that it quotes.")
    now = Moment(required=False, help_text='What "last week", activation and current facts are reckoned from.')
