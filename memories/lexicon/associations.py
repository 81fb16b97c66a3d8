"""Word associations: what goes with a phrase in the live memories that hold it, how strongly, and how that fades."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils.functional import cached_property

from core.database import look_up
from language.masking import masked
from language.quotes import without_quotes
from language.secrets import VERSION
from memories.lexicon.phrases import LEARNED_WORDS, Phrase, key_of, phrases_in, spans
from memories.search_cache import IndexSet

# One memory can put any two words side by side.
LEAST_SUPPORT = 2
# The partner must be in this share of the memories that hold the cue.
LEAST_SHARE = 0.4
LEAST_STRENGTH = 0.5
# Among five notes on one subject every word is frequent. So a scope is taken to hold this many more, on other subjects.
UNSEEN_MEMORIES = 20
HALF_LIFE = timedelta(days=180)
LIFETIME = 2 * HALF_LIFE

# The newest memories with a phrase that are read, and how much of each.
SAMPLE = 16
READ_CHARS = 1_000
# No more of a term's postings are read. A term that has this many is too common to be learned as a partner.
MOST_POSTINGS = 300
TESTED_PARTNERS = 24
MOST_PARTNERS = 6


def npmi(share: float, cue_count: int, partner_count: int, size: int) -> float:
    """Normalised pointwise mutual information (Bouma, 2009): 0 by chance, 1 for two that never occur apart.

    `share` of the `cue_count` memories with the cue hold the partner too.
    """
    total = max(size, cue_count, partner_count) + UNSEEN_MEMORIES
    together = min(share * cue_count, partner_count)
    return math.log(together * total / (cue_count * partner_count)) / math.log(total / together)


def faded(strength: float, last_used_at: datetime, now: datetime) -> float:
    idle = max(now - last_used_at, timedelta())
    return strength * 0.5 ** (idle / HALF_LIFE) if idle < LIFETIME else 0.0


@dataclass(frozen=True)
class SourceMemory:
    id: int
    revision: int
    text: str
    used_at: datetime


@dataclass(frozen=True)
class Cue:
    phrase: Phrase
    scope_id: int
    # The memories that hold all of its terms, in any order: how many, and the newest.
    holders: int
    sample: list[SourceMemory]

    @cached_property
    def teachers(self) -> list[SourceMemory]:
        return [each for each in self.sample if self.phrase in phrases_in(each.text)]

    @property
    def typed(self) -> str:
        return phrases_in(self.teachers[0].text)[self.phrase]


@dataclass(frozen=True)
class AssociatedPhrase:
    phrase: Phrase
    typed: str
    strength: float
    teachers: list[SourceMemory]
    holders: set[int]

    def strength_at(self, now: datetime) -> float:
        return faded(self.strength, max(each.used_at for each in self.teachers), now)


def masked_opening(title: str, content: str) -> str:
    return f"{masked(title)}\n{masked(without_quotes(content), title)[:READ_CHARS]}"


def find_cues(
    team_id: int,
    scope_ids: Sequence[int],
    phrases: Sequence[Phrase],
    frequencies: Mapping[str, int],
    cached: IndexSet | None = None,
) -> list[Cue]:
    """Each phrase in each scope where enough memories hold its terms, in the order given."""
    rarest_first = [sorted(phrase, key=frequencies.__getitem__) for phrase in phrases]
    if cached:
        holders = [cached.holding(terms, MOST_POSTINGS, "scope") for terms in rarest_first]
    else:
        holders = _read_holders(team_id, scope_ids, rarest_first)
    samples = {}
    for phrase, scope_of in zip(phrases, holders, strict=True):
        room = 2 * SAMPLE
        for scope_id, count in Counter(sorted(scope_of.values())).most_common():
            if count >= LEAST_SUPPORT and room > 0:
                newest = [id for id, scope in scope_of.items() if scope == scope_id][: min(SAMPLE, room)]
                samples[phrase, scope_id, count] = newest
                room -= len(newest)
    sources = _read_sources({id for sample in samples.values() for id in sample}) if samples else {}
    return [
        Cue(phrase, scope_id, count, [sources[scope_id, id] for id in sample if (scope_id, id) in sources])
        for (phrase, scope_id, count), sample in samples.items()
    ]


def _read_holders(team_id: int, scope_ids: Sequence[int], phrases: Sequence[list[str]]) -> list[dict[int, int]]:
    """For each phrase, the newest memories with its first term that hold the others too, and their scopes."""
    columns = {
        f"t{place}": [terms[place] if place < len(terms) else None for terms in phrases]
        for place in range(LEARNED_WORDS)
    }
    also = """(q.{0} IS NULL OR EXISTS (
        SELECT FROM memories_posting o
        WHERE (o.team_id, o.term, o.scope_id, o.memory_id) = (%(team)s, q.{0}, p.scope_id, p.memory_id) OFFSET 0
    ))"""
    rows = look_up(
        f"""
        SELECT h.* FROM unnest(%(t0)s::text[], %(t1)s::text[], %(t2)s::text[]) WITH ORDINALITY q (t0, t1, t2, place),
            LATERAL (
                SELECT array_agg(memory_id), array_agg(scope_id) FROM (
                    SELECT scope_id, memory_id FROM memories_posting
                    WHERE team_id = %(team)s AND term = q.t0 AND scope_id = ANY(%(scopes)s::int[])
                    ORDER BY scope_id DESC, memory_id DESC LIMIT {MOST_POSTINGS}
                ) p WHERE {also.format("t1")} AND {also.format("t2")}
            ) h
        ORDER BY q.place
        """,
        {"team": team_id, "scopes": list(scope_ids), **columns},
    )
    return [dict(sorted(zip(ids or (), scopes or (), strict=True), reverse=True)) for ids, scopes in rows]


def _read_sources(ids: Collection[int]) -> dict[tuple[int, int], SourceMemory]:
    """By their scopes and ids."""
    sql = f"""
        SELECT m.scope_id, m.id, m.revision, m.title, is_plain,
            CASE WHEN is_plain THEN left(m.content, {READ_CHARS}) ELSE m.content END,
            greatest(m.created_at, (SELECT last_recalled_at FROM memories_usage WHERE memory_id = m.id))
        FROM unnest(%s::bigint[]) asked (id), LATERAL (SELECT * FROM memories_memory WHERE id = asked.id OFFSET 0) m,
            LATERAL (SELECT m.secrets_version = {VERSION} AND cardinality(m.secret_kinds) = 0) known (is_plain)
    """
    sources = {}
    for scope_id, id, revision, title, is_plain, content, used_at in look_up(sql, [list(ids)]):
        text = f"{title}\n{without_quotes(content)}" if is_plain else masked_opening(title, content)
        sources[scope_id, id] = SourceMemory(id, revision, text, used_at)
    return sources


def find_partners(
    team_id: int, cue: Cue, size: int, removed: Collection[str], cached: IndexSet | None = None
) -> list[AssociatedPhrase]:
    """The strongest in a scope of `size` memories, apart from those whose keys are `removed`."""
    if not (shared := _shared_phrases(cue, removed)):
        return []
    postings = read_postings(team_id, cue.scope_id, {term for phrase in shared for term in phrase}, cached)
    cue_count = round(cue.holders * len(cue.teachers) / len(cue.sample))
    partners: list[AssociatedPhrase] = []
    for phrase, teachers in shared.items():
        if any(len(postings[term]) == MOST_POSTINGS for term in phrase):
            continue
        holders = holding(phrase, postings)
        strength = npmi(len(teachers) / len(cue.teachers), cue_count, max(len(holders), len(teachers)), size)
        is_only_a_part = any(set(phrase) < set(each.phrase) and holders == each.holders for each in partners)
        if strength >= LEAST_STRENGTH and not is_only_a_part:
            partners.append(AssociatedPhrase(phrase, phrases_in(teachers[0].text)[phrase], strength, teachers, holders))
    # One that never occurs without the cue is the strongest, yet leads to nothing new.
    partners.sort(key=lambda each: (len(each.holders) <= len(each.teachers), -each.strength))
    return partners[:MOST_PARTNERS]


def read_postings(
    team_id: int, scope_id: int, terms: Iterable[str], cached: IndexSet | None = None
) -> dict[str, set[int]]:
    """For each term, the newest live memories that hold it."""
    if cached:
        return {term: set(cached.holding([term], MOST_POSTINGS, "scope", scope_id)) for term in terms}
    sql = f"""
        SELECT t, ARRAY(
            SELECT memory_id FROM memories_posting WHERE team_id = %s AND term = t AND scope_id = %s
            ORDER BY memory_id DESC LIMIT {MOST_POSTINGS}
        ) FROM unnest(%s::text[]) t
    """
    return {term: set(ids) for term, ids in look_up(sql, [team_id, scope_id, list(terms)])}


def count_postings(team_id: int, scope_id: int, terms: Iterable[str]) -> dict[str, int]:
    return {term: len(ids) for term, ids in read_postings(team_id, scope_id, terms).items()}


def holding(phrase: Phrase, postings: Mapping[str, set[int]]) -> set[int]:
    return set.intersection(*(postings[term] for term in phrase))


def _shared_phrases(cue: Cue, removed: Collection[str]) -> dict[Phrase, list[SourceMemory]]:
    """The other phrases that enough of its teachers hold, the longest first."""
    held = defaultdict(list)
    for teacher in cue.teachers:
        for phrase in phrases_in(teacher.text):
            held[phrase].append(teacher)
    least, own = max(LEAST_SUPPORT, LEAST_SHARE * len(cue.teachers)), set(cue.phrase)
    shared = [phrase for phrase, teachers in held.items() if len(teachers) >= least and own.isdisjoint(phrase)]
    if removed:
        shared = [each for each in shared if not any(key_of(part) in removed for part in spans(each, len(each)))]
    shared.sort(key=lambda phrase: (-len(held[phrase]), len(phrase)))
    return {phrase: held[phrase] for phrase in sorted(shared[:TESTED_PARTNERS], key=len, reverse=True)}
