"""Query expansion: candidates by what the lexicon links to the query's words, and how far that lifts them.

A lift is a share of the way up to the weakest direct match, so it cannot pass one.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import numpy as np

from language.terms import Word
from memories.filters import Filters
from memories.lexicon import associations
from memories.lexicon.associations import LEAST_SUPPORT, MOST_POSTINGS
from memories.lexicon.links import ManualLinks, read_choices
from memories.lexicon.phrases import ADDED_WORDS, LEARNED_WORDS, Phrase, key_of, phrase_of, spans
from memories.recall.candidates import Candidate
from memories.recall.corpus import Corpus, open_corpus
from memories.recall.query import weigh_terms

# What goes with a small part of a query says little about the answer. A phrase is looked into from the first share of
# the query's weight, and lifts in full from the second.
LEAST_COVERAGE, FULL_COVERAGE = 0.4, 0.6
# Where more memories hold a word, direct matches fill the answer, and no lift could reach it.
MOST_HOLDERS = 100
TESTED_PHRASES = 6
MOST_CUES = 2
MOST_SEEDS = 15
# With no direct match to stay below, a link may lift this far above the best, about what the very words would give.
HEADROOM = 0.25


@dataclass(frozen=True)
class Expansion:
    """A word or phrase of the query, and what the lexicon links to it."""

    term: str
    related: str
    strength: float


@dataclass(frozen=True)
class Lead:
    expansion: Expansion
    scope_id: int
    cue: Phrase
    # The memories of the link's scope that hold its other side.
    holders: set[int]
    is_learned: bool


class Expander:
    def __init__(self, corpus: Corpus, words: Sequence[Word], frequencies: Mapping[str, int], now: datetime) -> None:
        self.corpus, self.frequencies, self.now = corpus, frequencies, now
        self.words = [word.term for word in words]
        counts = {term: frequencies.get(term, 1) for term in self.words}
        # The root, since in a small scope the phrase that recurs would otherwise weigh next to nothing.
        rarity = weigh_terms(dict.fromkeys(counts, 1.0), counts, corpus.size)
        self.weights = {term: math.sqrt(rarity.get(term, 0)) for term in self.words}
        self.known_weight = self._weight(frequencies)
        # Memories that hold a cue itself, and so are candidates by their words.
        self.direct: set[int] = set()
        phrases = {key_of(phrase): phrase for phrase in spans(self.words, ADDED_WORDS)}
        choices = read_choices(corpus.team_id, corpus.scope_ids, phrases) if phrases else ManualLinks()
        leads: dict[tuple[int, Phrase, Phrase], Lead] = {}
        for lead in [*self._chosen(choices, phrases), *self._learned(choices)]:
            leads.setdefault((lead.scope_id, lead.cue, phrase_of(lead.expansion.related)), lead)
        self.leads = list(leads.values())

    @property
    def expansions(self) -> list[Expansion]:
        return [lead.expansion for lead in self.leads]

    @property
    def vouched_terms(self) -> set[str]:
        """The query's terms that a person has linked to something that the scopes hold."""
        return {term for lead in self.leads if not lead.is_learned for term in lead.cue}

    @property
    def holders(self) -> set[int]:
        return {memory_id for lead in self.leads for memory_id in lead.holders}

    def seeds(self) -> list[int]:
        pull: dict[int, float] = {}
        for lead in self.leads:
            for memory_id in lead.holders:
                pull[memory_id] = pull.get(memory_id, 0) + lead.expansion.strength
        ids = list(pull)
        if ids and self.corpus.is_narrowed:
            ids = list(self.corpus.eligible.filter(pk__in=ids).values_list("pk", flat=True))
        return sorted(set(ids) - self.direct, key=lambda each: (pull[each], each), reverse=True)[:MOST_SEEDS]

    def lifts(self, candidates: Sequence[Candidate], matched: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The `lexicon` signal, given how much of `weights` each candidate holds, and the scores without it."""
        lifts = np.zeros(len(candidates))
        if not self.leads:
            return lifts
        eligible = np.array([each.eligible for each in candidates])
        for cue in {lead.cue for lead in self.leads}:
            # A direct match holds the phrase, or other words of the query that weigh as much.
            direct = scores[eligible & (matched >= self._weight(cue) - 1e-9)]
            ceiling = direct.min() if direct.size else scores.max() + HEADROOM
            # The strongest link alone: links learned from the same few memories are no separate evidence.
            leads = [lead for lead in self.leads if lead.cue == cue]
            pull = [max(lead.expansion.strength * (each.id in lead.holders) for lead in leads) for each in candidates]
            share = np.array(pull) * min(self._coverage(cue) / FULL_COVERAGE, 1)
            lifts = np.maximum(lifts, share * np.clip(ceiling - scores, 0, 1))
        return lifts

    def _weight(self, terms: Collection[str]) -> float:
        return sum(weight for term, weight in self.weights.items() if term in terms)

    def _coverage(self, phrase: Phrase) -> float:
        unknown = [term for term in phrase if term not in self.frequencies]
        return self._weight(phrase) / (self.known_weight + self._weight(unknown) or 1)

    def _chosen(self, choices: ManualLinks, phrases: Mapping[str, Phrase]) -> Iterator[Lead]:
        for scope_id, key, term, related in choices.chosen:
            other = phrase_of(related)
            if holders := associations.holding(
                other, associations.read_postings(self.corpus.team_id, scope_id, other, self.corpus.cached)
            ):
                yield Lead(Expansion(term, related, 1.0), scope_id, phrases[key], holders, is_learned=False)

    def _learned(self, choices: ManualLinks) -> Iterator[Lead]:
        corpus = self.corpus
        phrases = [
            phrase
            for phrase in spans(self.words, LEARNED_WORDS)
            if all(self.frequencies.get(term, 0) >= LEAST_SUPPORT for term in phrase)
            and min(self.frequencies[term] for term in phrase) <= (MOST_HOLDERS if len(phrase) == 1 else MOST_POSTINGS)
            and self._coverage(phrase) >= LEAST_COVERAGE
        ]
        if not phrases:
            return
        phrases.sort(key=self._weight, reverse=True)

        @cache
        def size_of(scope_id: int) -> int:
            if corpus.cached and corpus.scope_ids != [scope_id]:
                return corpus.cached.only(lambda index: index["scope"] == scope_id).size
            alone = corpus if corpus.scope_ids == [scope_id] else open_corpus(corpus.team_id, [scope_id], Filters())
            return alone.size

        taken: list[associations.Cue] = []
        for cue in associations.find_cues(
            corpus.team_id, corpus.scope_ids, phrases[:TESTED_PHRASES], self.frequencies, corpus.cached
        ):
            overlaps = any(each.scope_id == cue.scope_id and set(each.phrase) & set(cue.phrase) for each in taken)
            if overlaps or len(cue.teachers) < LEAST_SUPPORT:
                continue
            taken.append(cue)
            self.direct.update(each.id for each in cue.sample)
            removed = choices.removed[cue.scope_id, key_of(cue.phrase)]
            for partner in associations.find_partners(
                corpus.team_id, cue, size_of(cue.scope_id), removed, corpus.cached
            ):
                if (strength := partner.strength_at(self.now)) and not set(partner.phrase) <= set(self.words):
                    expansion = Expansion(cue.typed, partner.typed, round(strength, 3))
                    yield Lead(expansion, cue.scope_id, cue.phrase, partner.holders, is_learned=True)
            if len(taken) == MOST_CUES:
                return
