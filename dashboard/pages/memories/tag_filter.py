"""The tag filter: tags as a person types them. The API matches a tag exactly, and gets each stored spelling."""

from collections.abc import Sequence

from core.database import fetch
from core.text import fold
from dashboard.cache import remembered
from dashboard.page_request import PageRequest
from language.secrets import mask

SUGGESTED_TAGS = 200


def spellings(visit: PageRequest, typed: str) -> list[str]:
    """The tags in view that differ from this only in case, accents, spacing or a leading #."""
    wanted = _plain(typed)
    return list(dict.fromkeys([typed, *(tag for tag, _ in _tags_in_view(visit) if _plain(tag) == wanted)]))


def suggestions(visit: PageRequest, states: Sequence[str]) -> list[str]:
    """The most used in view among memories in these states, in one spelling each."""
    found: dict[str, str] = {}
    for tag, state in _tags_in_view(visit):
        # SQL is not masked.
        if state in states and mask(tag) == tag:
            found.setdefault(_plain(tag), tag)
        if len(found) == SUGGESTED_TAGS:
            break
    return [found[plain] for plain in sorted(found)]


def _plain(tag: str) -> str:
    return fold(tag).lstrip("# ")


def _tags_in_view(visit: PageRequest) -> list[tuple[str, str]]:
    """Each with a state in which it occurs, the most used first."""
    sql = """
        SELECT tag, state FROM memories_memory, unnest(tags) tag
        WHERE team_id = %s AND scope_id = ANY(%s::int[]) AND tags <> '{}'
        GROUP BY tag, state ORDER BY count(*) DESC, tag
    """
    return remembered(visit, lambda: fetch(sql, [visit.team.pk, visit.scope_ids]), "tags")
