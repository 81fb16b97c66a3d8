"""REST views that list, add, pin and remove the links of the lexicon."""

from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from core import limits
from memories.lexicon import links
from memories.lexicon.links import Kind
from memories.lexicon.serializers import LexiconPairSerializer, LexiconPinSerializer
from web.endpoint import Call, each, endpoint, scopes_field
from web.fields import Choice, Items, Moment, Text
from web.pagination import PageQuery, list_of

# What `Kind.REMOVED` is called outside.
BLOCKED = "blocked"


class LexiconLinkSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    scope = serializers.CharField(source="scope.name")
    term = serializers.CharField()
    related = serializers.CharField()
    kind = serializers.SerializerMethodField(
        help_text="`learned`, `pinned`, `added` or `blocked`. Only a learned link fades."
    )
    strength = serializers.SerializerMethodField(help_text="From 0 to 1, after fading.")
    support = serializers.IntegerField(help_text="How many live memories it cites.")
    last_used_at = Moment(allow_null=True, help_text="When one of them was last stored or recalled.")
    created_at = Moment()

    def get_kind(self, link: Any) -> str:
        return BLOCKED if link.kind == Kind.REMOVED else str(link.kind)

    def get_strength(self, link: Any) -> float:
        return links.strength_now(link)


class LexiconQuery(PageQuery):
    misnomers = {"q": "term", "query": "term", "word": "term"}

    scope = scopes_field()
    term = Text(limits.NAME_CHARS, required=False, help_text="Only links with this word or phrase on either side.")
    kind = Items(
        Choice([Kind.LEARNED.value, Kind.PINNED.value, Kind.ADDED.value, BLOCKED]),
        20,
        required=False,
        help_text="Blocked pairs are listed only if asked for.",
    )


class LexiconView(APIView):
    @endpoint("list_lexicon", {200: list_of(LexiconLinkSerializer)}, query=LexiconQuery)
    def get(self, call: Call) -> Response:
        """The links that sleep has found and people have added, by their strength before fading."""
        kinds = [Kind.REMOVED if kind == BLOCKED else kind for kind in call.query.get("kind", ())]
        found = links.list_links(call.actor, call.query.get("scope"), call.query.get("term"), kinds)
        return call.page(found, ["-strength", "-id"], each(LexiconLinkSerializer))

    @endpoint("add_lexicon_link", {201: LexiconLinkSerializer}, body=LexiconPairSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Link two words or phrases for good."""
        scope = call.actor.scope_to_write(call.body.get("scope"))
        uid = call.once(lambda: str(links.add_link(call.actor, scope, call.body["term"], call.body["related"]).uid))
        return Response(LexiconLinkSerializer(links.find_link(call.actor, uid)).data, status=201)


class LexiconRemovalView(APIView):
    @endpoint("remove_lexicon_pair", {204: None}, body=LexiconPairSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Remove a link by its words, as `explain` names them. It is not learned again."""
        scope = call.actor.scope_to_write(call.body.get("scope"))
        call.once(lambda: str(links.remove_link(call.actor, scope, call.body["term"], call.body["related"]).uid))
        return Response(status=204)


class LexiconUnblockView(APIView):
    @endpoint("unblock_lexicon_pair", {204: None}, body=LexiconPairSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Let a removed pair be learned again."""
        scope = call.actor.scope_to_write(call.body.get("scope"))
        call.once(lambda: links.unblock(call.actor, scope, call.body["term"], call.body["related"]))
        return Response(status=204)


class LexiconLinkDetailView(APIView):
    @endpoint("get_lexicon_link", {200: LexiconLinkSerializer})
    def get(self, call: Call, id: str) -> Response:
        """One link."""
        return Response(LexiconLinkSerializer(links.find_link(call.actor, id)).data)

    @endpoint("pin_lexicon_link", {200: LexiconLinkSerializer}, body=LexiconPinSerializer, writes=True)
    def patch(self, call: Call, id: str) -> Response:
        """Pin a learned link, so that it lasts whatever becomes of its memories, or unpin it."""
        call.once(lambda: str(links.pin_link(call.actor, id, pinned=call.body["pinned"]).uid))
        # Once unpinned it may no longer hold, and is still shown this last time.
        return Response(LexiconLinkSerializer(links.find_link(call.actor, id, ended_too=True)).data)

    @endpoint("remove_lexicon_link", {204: None}, writes=True)
    def delete(self, call: Call, id: str) -> Response:
        """Remove a link. It is not learned again."""

        def remove() -> str:
            link = links.find_link(call.actor, id)
            return str(links.remove_link(call.actor, link.scope, link.term, link.related).uid)

        call.once(remove)
        return Response(status=204)


urlpatterns = [
    path("lexicon", LexiconView.as_view()),
    path("lexicon/remove", LexiconRemovalView.as_view()),
    path("lexicon/unblock", LexiconUnblockView.as_view()),
    path("lexicon/<str:id>", LexiconLinkDetailView.as_view()),
]
