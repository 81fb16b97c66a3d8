"""Hints: short previews of memories worth a look, and the terms that no memory holds. Never a use."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from accounts.access import Actor
from core.database import fetch
from core.errors import Invalid
from core.text import shorten
from language.masking import masking
from language.terms import words
from memories.models import Memory
from memories.recall import RecallRequest, recall

DEFAULT_HINTS = 5
PREVIEW_CHARS = 160
# How much of the text before a match a preview shows.
LEAD_CHARS = 40
# Recall fills its list with whatever is nearest, so a hit that shares no word is believed only at the very top.
TRUSTED_BY_MEANING = 1
# More hits than hints are asked for, since those that share no word are passed over.
HITS_PER_HINT = 4

# From a letter to a letter, with the joiners of paths and names in between. `language.terms` would drop the accents.
_AS_TYPED = regex.compile(
    r"[\p{L}\p{N}\p{M}]++(?:[-_./:\\@'’\u00ad]{1,3}[\p{L}\p{N}\p{M}]++)*+(?:\+\+|#)?|\p{Emoji_Presentation}"
)


@dataclass(frozen=True)
class Cue:
    """Something typed. A memory matches it by holding all of these terms."""

    typed: str
    terms: frozenset[str]


@dataclass(frozen=True)
class Hint:
    memory: Memory
    preview: str
    matched_terms: list[str]


@dataclass(frozen=True)
class Hints:
    hints: list[Hint]
    unmatched_terms: list[str]
    degraded: list[str]


@masking()
def find_hints(
    actor: Actor,
    context: str = "",
    terms: Sequence[str] = (),
    n: int = DEFAULT_HINTS,
    scopes: Sequence[str] | None = None,
) -> Hints:
    if not (query := "\n".join([*terms, context]).strip()):
        raise Invalid.field("context", "Give some `context` text, or a list of `terms`.")
    by_meaning = bool(context.strip())
    request = RecallRequest(
        query, n * HITS_PER_HINT, scopes, reinforce=False, mode="hybrid" if by_meaning else "keywords"
    )
    answer = recall(actor, request)
    scope_ids = actor.scopes_to_read(scopes)
    cues = list(_cues(context, terms))
    holders = _holders(actor, scope_ids, cues)
    ranked = [hit.memory.pk for hit in answer.hits]
    trusted = ranked[:TRUSTED_BY_MEANING] if by_meaning else []
    ids = list(dict.fromkeys([*ranked, *holders.values()]))[: 2 * request.n]
    memories = Memory.objects.filter(team=actor.team, scope__in=scope_ids).live().select_related("scope").in_bulk(ids)
    matches = {id: [cue for cue in holders if cue.terms <= memories[id].terms.keys()] for id in ids if id in memories}
    worthy = {id: matched for id, matched in matches.items() if matched or id in trusted}
    hints = [
        Hint(memories[id], _preview(memories[id].content, worthy[id]), _typed(worthy[id]))
        for id in _choose(worthy, n, set(terms))
    ]
    known = set(_typed(list(holders)))
    return Hints(hints, [typed for typed in _typed(cues) if typed not in known], answer.degraded)


def _cues(context: str, terms: Sequence[str]) -> Iterator[Cue]:
    for typed in dict.fromkeys(terms):
        yield Cue(typed, frozenset(word.term for word in words(typed)))
    spellings: dict[tuple[str, ...], str] = {}
    for typed in _AS_TYPED.findall(context):
        spellings.setdefault(tuple(word.term for word in words(typed)), typed)
    # In a script without spaces one run is many words, and any of them will do.
    for its_terms, typed in spellings.items():
        yield from (Cue(typed, frozenset([term])) for term in its_terms)


def _holders(actor: Actor, scope_ids: list[int], cues: Sequence[Cue]) -> dict[Cue, int]:
    """The cues that a live memory matches, each with one such memory. Common words cannot crowd these out."""
    rows = fetch(
        """
        SELECT q.place, holder.memory_id
        FROM jsonb_array_elements(%(cues)s::jsonb) WITH ORDINALITY q (terms, place), LATERAL (
            SELECT p.memory_id FROM memories_posting p
            WHERE p.team_id = %(team)s AND p.term = q.terms ->> 0 AND p.scope_id = ANY(%(scopes)s::int[])
                AND NOT EXISTS (
                    SELECT FROM jsonb_array_elements_text(q.terms - 0) other (term) WHERE NOT EXISTS (
                        SELECT FROM memories_posting o WHERE (o.team_id, o.term, o.scope_id, o.memory_id)
                            = (p.team_id, other.term, p.scope_id, p.memory_id)
                    )
                )
            ORDER BY p.scope_id DESC, p.memory_id DESC LIMIT 1
        ) holder
        ORDER BY q.place
        """,
        {"cues": json.dumps([sorted(cue.terms) for cue in cues]), "team": actor.team.pk, "scopes": scope_ids},
    )
    return {cues[place - 1]: memory_id for place, memory_id in rows}


def _choose(matches: dict[int, list[Cue]], n: int, named: set[str]) -> list[int]:
    """In the given order, but each term that the caller named gets a hint before any gets a second."""
    firsts, waiting = set(), set(named)
    for id, matched in matches.items():
        if served := waiting.intersection(_typed(matched)):
            firsts.add(id)
            waiting -= served
    chosen = sorted(matches, key=lambda id: id not in firsts)[:n]
    return [id for id in matches if id in chosen]


def _typed(cues: Sequence[Cue]) -> list[str]:
    return list(dict.fromkeys(cue.typed for cue in cues))


def _preview(content: str, matched: Sequence[Cue]) -> str:
    """The opening, or the place of the first match where that lies beyond it."""
    wanted = {term for cue in matched for term in cue.terms}
    tokens = _AS_TYPED.finditer(content) if wanted else ()
    match = next((each for each in tokens if any(wanted.intersection(word.terms) for word in words(each[0]))), None)
    if match is None or match.end() < PREVIEW_CHARS or len(content) <= PREVIEW_CHARS:
        return shorten(content, PREVIEW_CHARS)
    # The lead may begin in the middle of a word, which is dropped.
    lead = content[max(match.start() - LEAD_CHARS, 0) : match.start()].partition(" ")[2]
    return shorten(f"…{lead}{content[match.start() :]}", PREVIEW_CHARS)
