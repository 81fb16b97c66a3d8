"""The serializers of profiles, shared by REST, MCP and the dashboard."""

from rest_framework import serializers

from context.models import ProfileEntry
from core import limits
from web.endpoint import scopes_field
from web.fields import Input, Moment, Text

# An entry goes into every prompt.
ENTRY_CHARS = 500


class ProfileQuery(Input):
    misnomers = {"scopes": "scope", "user": "speaker", "name": "speaker"}

    speaker = Text(limits.NAME_CHARS, required=False, help_text="Left out: the user of `session`, else the only user.")
    session = Text(limits.NAME_CHARS, required=False, help_text="A conversation, whose latest user is meant.")
    scope = scopes_field()
    removed = serializers.BooleanField(default=False, help_text="List the entries that were removed instead.")


class ProfileMarksSerializer(Input):
    pinned = serializers.BooleanField(required=False, help_text="It comes first, and sleep keeps it.")
    removed = serializers.BooleanField(required=False, help_text="False brings a removed entry back.")


class ProfileCorrectionSerializer(Input):
    misnomers = {"content": "text", "value": "text"}

    text = Text(ENTRY_CHARS, help_text="The whole sentence as it should be, or a fact's new value.")


class ProfileEntrySerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="Where the entry is a fact or relation, that one's id.")
    kind = serializers.CharField(help_text=", ".join(ProfileEntry.Kind.values))
    text = serializers.CharField(help_text="The person's own sentence, or a fact.")
    as_of = Moment(help_text="When it was said, or since when the fact holds.")
    sources = serializers.ListField(child=serializers.UUIDField(), help_text="Ids of memories. A set fact has none.")
    scope = serializers.CharField()
    pinned = serializers.BooleanField()
    corrected = serializers.BooleanField()
    removed = serializers.BooleanField()


class ProfileSerializer(serializers.Serializer):
    speaker = serializers.CharField(allow_null=True, help_text="Null where several people could be meant, or none.")
    entries = ProfileEntrySerializer(many=True)
