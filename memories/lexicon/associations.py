"""Word associations: what goes with a phrase in the live memories that hold it, how strongly, and how that fades."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from core.database import look_up
from language.masking import masked
from language.quotes import without_quotes
from language.secrets import VERSION
from memories.lexicon.phrases import LEARNED_WORDS, Phrase, key_of, phrases_in, spans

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
    team_id: int, scope_ids: Sequence[int], phrases: Sequence[Phrase], frequencies: Mapping[str, int]
) -> list[Cue]:
    """Each phrase in each scope where enough memories hold its terms, in the order given."""
    rarest_first = [sorted(phrase, key=frequencies.__getitem__) for phrase in phrases]
    columns = {
        f"t{place}": [terms[place] if place < len(terms) else None for terms in rarest_first]
        for place in range(LEARNED_WORDS)
    }
    also = """(q.{0} IS NULL OR EXISTS (
        SELECT FROM memories_posting o
        WHERE (o.team_id, o.term, o.scope_id, o.memory_id) = (%(team)s, q.{0}, p.scope_id, p.memory_id) OFFSET 0
    ))"""
    rows = look_up(
        f"""
        SELECT q.place, h.scope_id, h.holders, h.memory_id, m.revision, m.title, m.content, m.is_plain, m.used_at
        FROM unnest(%(t0)s::text[], %(t1)s::text[], %(t2)s::text[]) WITH ORDINALITY q (t0, t1, t2, place), LATERAL (
            SELECT * FROM (
                SELECT scope_id, memory_id, count(*) OVER (PARTITION BY scope_id) AS holders,
                    row_number() OVER (PARTITION BY scope_id ORDER BY memory_id DESC) AS newest
                FROM (
                    SELECT scope_id, memory_id FROM memories_posting
                    WHERE team_id = %(team)s AND term = q.t0 AND scope_id = ANY(%(scopes)s::int[])
                    ORDER BY scope_id DESC, memory_id DESC LIMIT {MOST_POSTINGS}
                ) p WHERE {also.format("t1")} AND {also.format("t2")}
            ) held WHERE holders >= {LEAST_SUPPORT} AND newest <= {SAMPLE}
            ORDER BY holders DESC, scope_id, newest LIMIT {2 * SAMPLE}
        ) h, LATERAL (
            SELECT m.revision, m.title, is_plain,
                CASE WHEN is_plain THEN left(m.content, {READ_CHARS}) ELSE m.content END AS content,
                greatest(m.created_at, u.last_recalled_at) AS used_at
            FROM memories_memory m JOIN memories_usage u ON u.memory_id = m.id,
                LATERAL (SELECT m.secrets_version = {VERSION} AND cardinality(m.secret_kinds) = 0) known (is_plain)
            WHERE m.id = h.memory_id OFFSET 0
        ) m
        ORDER BY q.place, h.scope_id, h.newest
        """,
        {"team": team_id, "scopes": list(scope_ids), **columns},
    )
    samples = defaultdict(list)
    for place, scope_id, holders, id, revision, title, content, is_plain, used_at in rows:
        text = f"{title}\n{without_quotes(content)}" if is_plain else masked_opening(title, content)
        samples[phrases[place - 1], scope_id, holders].append(SourceMemory(id, revision, text, used_at))
    return [Cue(phrase, scope_id, holders, sample) for (phrase, scope_id, holders), sample in samples.items()]


def find_partners(team_id: int, cue: Cue, size: int, removed: Collection[str]) -> list[AssociatedPhrase]:
    """The strongest in a scope of `size` memories, apart from those whose keys are `removed`."""
    if not (shared := _shared_phrases(cue, removed)):
        return []
    postings = read_postings(team_id, cue.scope_id, {term for phrase in shared for term in phrase})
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


def read_postings(team_id: int, scope_id: int, terms: Iterable[str]) -> dict[str, set[int]]:
    """For each term, the newest live memories that hold it."""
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
