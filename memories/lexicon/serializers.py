"""Serializers of the lexicon's links, shared by REST and the dashboard."""

from rest_framework import serializers

from core import limits
from web.endpoint import scope_field
from web.fields import Input, Text


class LexiconPairSerializer(Input):
    term = Text(limits.NAME_CHARS)
    related = Text(limits.NAME_CHARS)
    scope = scope_field()


class LexiconPinSerializer(Input):
    pinned = serializers.BooleanField()
