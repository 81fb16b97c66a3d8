"""Role play: the turns that follow "let's pretend" in their session, and so say nothing sure of their speaker."""

from collections.abc import Collection

from django.db.models import Q

from language.attribution import MAKE_BELIEVE_WORDS, begins_make_believe
from memories.models import Memory

# It is taken to last so many of a user's turns.
PLAYED_TURNS = 20
READ_CHARS = 2_000


def played(scope_id: int, memories: Collection[Memory]) -> set[int]:
    """The ids of such turns in the sessions of these memories."""
    sessions = {memory.session for memory in memories if memory.session}
    turns = Memory.objects.live().filter(scope=scope_id, session__in=sessions).exclude(role=Memory.Role.ASSISTANT)
    openings = turns.filter(content__iregex=MAKE_BELIEVE_WORDS).values_list("pk", "session", "occurred_at", "content")
    ids: set[int] = set()
    for pk, session, at, text in openings:
        if begins_make_believe(text[:READ_CHARS]):
            later = turns.filter(Q(occurred_at__gt=at) | Q(occurred_at=at, pk__gt=pk), session=session)
            ids.update(later.order_by("occurred_at", "pk").values_list("pk", flat=True)[:PLAYED_TURNS])
    return ids
