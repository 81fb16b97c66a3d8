"""Reading a user's profile."""

from accounts.access import Actor
from context.profile.entries import read_profile
from context.profile.serializers import ProfileEntrySerializer, ProfileQuery
from mcp_server.tool import QUOTED, READ_SCOPE, Answer, Effect, Given, borrowed, brief, scopes_in, tool


@tool(Effect.READS, borrowed(ProfileQuery, speaker="Left out: the only user.") | READ_SCOPE)
def get_profile(actor: Actor, given: Given) -> Answer:
    """What is known about a user: health, standing instructions, who and where they are, people and preferences.
    To correct an entry, supersede its source."""
    profile = read_profile(actor, actor.scopes_to_read(scopes_in(given), field="scope"), speaker=given.get("speaker"))
    if profile.speaker is None:
        return "There is no one user in these scopes. Name the `speaker`, or the `scope`."
    entries = ProfileEntrySerializer(profile.entries, many=True).data
    shown = [brief(entry, "kind", "text", "as_of", "sources") for entry in entries]
    return {**QUOTED, "speaker": profile.speaker, "entries": shown}


TOOLS = [get_profile]
