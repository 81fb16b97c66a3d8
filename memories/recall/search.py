"""The stages of a search, in order."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from django.conf import settings
from django.utils import timezone

from accounts.access import Actor
from core.stopwatch import Stopwatch
from inference.embedding import ModelUnavailable
from memories.archive import fading
from memories.recall import dates, gate, keywords, nearest, signals, ties, wording
from memories.recall.asking import NO_VECTORS, VECTORS_PENDING, Ask, Reading
from memories.recall.context import Candidate, gather, reaches_of
from memories.recall.corpus import open_corpus
from memories.recall.expansion import Expander
from memories.recall.nearest import Probe
from memories.recall.query import read_query
from memories.recall.ranking import ARCHIVED_SHARE, WEIGHTS, Ranked, rank, total
from memories.vectors import Encoder, current_encoder
from memories.working_memory import cue_terms

# Candidates from each of keywords and meaning, and from a named date, when few results are asked for.
CANDIDATES = 30
DATED_CANDIDATES = 15

_aside = ThreadPoolExecutor(settings.REQUEST_THREADS, "embed-query")


class Search:
    """One query over scopes that the actor is known to read."""

    def __init__(self, actor: Actor, ask: Ask, scope_ids: list[int]) -> None:
        self.ask = ask
        self.watch = Stopwatch()
        self.now = ask.now or timezone.now()
        self.hybrid = ask.mode == "hybrid"
        self.count = max(CANDIDATES, ask.n)
        self.degraded: list[str] = []
        self.corrections: dict[str, str] = {}
        self.activations: dict[int, ties.Activation] = {}
        self.unrelated = False

        encoder = None if ask.mode == "keywords" else _encoder()
        self.query = read_query(ask.query, self.now, actor.team.zone)
        in_mind = cue_terms(actor, scope_ids, ask.filters.session) if self.hybrid else []
        self.watch.lap("query")
        self.corpus = open_corpus(actor.team.pk, scope_ids, ask.filters)
        self.frequencies = self.corpus.frequencies({*self.query.weights, *in_mind})
        if encoder and self.hybrid:
            self._mend_typos(encoder, actor)
        self.in_mind = [term for term in in_mind if term not in self.query.weights]
        self.cues = [*(word.term for word in self.query.words), *self.in_mind]
        embedded_text = self._as_addressed() if encoder and self.hybrid else self.query.text
        self.watch.lap("statistics")

        # The model runs on one core while Postgres searches the words on another.
        embedding = _aside.submit(_probe, encoder, embedded_text) if encoder else None
        self.expander = Expander(self.corpus, self.query.words if self.hybrid else [], self.frequencies, self.now)
        self.watch.lap("lexicon")
        self.terms = keywords.weigh_terms(self.query.weights, self.frequencies, self.corpus.size)
        self.by_keywords = keywords.by_keywords(self.corpus, self.terms, self.count)
        self.watch.lap("keywords")
        self.probe = embedding.result() if embedding else None
        self.watch.lap("embedding")
        if ask.mode != "keywords" and (self.probe is None or self.corpus.lacks_vectors):
            self.degraded.append(VECTORS_PENDING if self.probe else NO_VECTORS)
        self.by_words = ask.mode != "vectors" or self.probe is None
        if not self.by_words:
            self.terms, self.by_keywords = {}, []

    @property
    def reading(self) -> Reading:
        return Reading(
            list(self.terms),
            self.query.periods,
            self.cues,
            self.unrelated,
            self.expander.expansions,
            self.corrections,
            self.watch.laps_ms,
        )

    def run(self) -> list[Ranked]:
        has_no_terms = self.by_words and not self.query.weights and not self.query.periods
        literal_matches = keywords.by_characters(self.corpus, self.query.text, self.count) if has_no_terms else []
        # Cues weigh nothing as keywords. They are counted for the activation that they spread.
        counted = self.terms | {cue: 0.0 for cue in self.cues if cue in self.frequencies and cue not in self.terms}
        reaches = self._seeds(literal_matches)
        if not (candidates := gather(self.corpus, reaches, list(counted), self.probe) if reaches else []):
            return []
        self.watch.lap("candidates")
        self.unrelated = not literal_matches and self._is_unrelated(candidates)
        if self.unrelated:
            return []
        values = self._signals(signals.Pool(candidates, counted, self.corpus.mean_length), literal_matches)
        # The share is set for the hybrid score. Of BM25 alone, a good match often has less.
        archived_share = ARCHIVED_SHARE if self.hybrid else 0
        ranked = rank(candidates, values, self.ask.n, archived_share)
        self.watch.lap("ranking")
        return gate.without_filler(ranked, self.probe) if self.ask.no_filler and self.hybrid else ranked

    def _mend_typos(self, encoder: Encoder, actor: Actor) -> None:
        unknown = [word for word in self.query.words if word.term not in self.frequencies]
        self.corrections = wording.corrections(self.corpus, unknown, encoder.embedder.count_tokens)
        if self.corrections:
            self.query = read_query(wording.respelled(self.query.text, self.corrections), self.now, actor.team.zone)
            self.frequencies |= self.corpus.frequencies(self.query.weights)

    def _as_addressed(self) -> str:
        names = wording.regular_speakers(self.corpus, self.query.words, self.frequencies)
        # Where the query is about nothing else, the name is all that it means.
        return wording.addressed(self.query.text, names) if len(names) < len(self.query.words) else self.query.text

    def _seeds(self, literal_matches: list[int]) -> dict[int, int]:
        """The memories that a search finds by themselves, each with how much of its conversation to read."""
        corpus, terms, probe = self.corpus, self.terms, self.probe
        by_words = [*literal_matches, *self.by_keywords]
        by_meaning = nearest.by_meaning(corpus, probe, self.count) if probe else []
        self.watch.lap("vectors")
        if not self.hybrid:
            return dict.fromkeys([*by_words, *by_meaning], 0)
        by_date = dates.by_date(corpus, self.query.periods, terms, probe, max(DATED_CANDIDATES, self.ask.n))
        self.watch.lap("dates")
        return reaches_of([by_words, by_meaning], [*by_date, *self.expander.seeds()])

    def _is_unrelated(self, candidates: list[Candidate]) -> bool:
        # While vectors are missing, a low best cosine says nothing.
        if not self.hybrid or self.probe is None or self.degraded:
            return False
        eligible = [each for each in candidates if each.eligible]
        known_terms = {*self.frequencies, *self.expander.vouched_terms}
        return not gate.is_related(self.query, eligible, known_terms, self.probe, self.corpus.size)

    def _signals(self, pool: signals.Pool, literal_matches: list[int]) -> signals.Values:
        own = signals.own_match(pool, self.probe.encoder.embedder.noise_spread if self.probe else None)
        if not self.hybrid:
            only = "keywords" if self.by_words else "meaning"
            return {only: own[only]}
        values = own | signals.in_context(pool, own) | signals.from_query(pool, self.query, literal_matches)
        fans, size = self.frequencies, self.corpus.size
        values["in_mind"] = ties.in_mind(pool, own, {term: fans[term] for term in self.in_mind if term in fans}, size)
        values |= ties.by_ratings(pool, own)
        contenders = self._contenders(pool, total(values))
        self.activations = ties.activations(pool, contenders, self.cues, fans, size, fading(), self.now)
        values["activation"] = ties.by_activation(pool, own, self.activations)
        lifts = self.expander.lifts(pool, total(values))
        # A link stands in for the query's words, not for its date.
        return values | {"lexicon": lifts * values["date"] if self.query.periods else lifts}

    def _contenders(self, pool: signals.Pool, scores: np.ndarray) -> list[int]:
        """The rows that could end among the results. Activation is slow to work out, and cannot lift the others."""
        scores = np.where(pool.column("eligible") > 0, scores, -np.inf)
        last_place = np.sort(scores)[-self.count :][0]
        linked = self.expander.holders
        is_near = scores >= last_place - WEIGHTS["activation"]
        return [row for row, each in enumerate(pool.candidates) if is_near[row] or each.id in linked]


def _encoder() -> Encoder | None:
    try:
        return current_encoder()
    except ModelUnavailable:
        return None


def _probe(encoder: Encoder, text: str) -> Probe | None:
    try:
        return Probe(encoder, encoder.embedder.embed_queries([text])[0])
    except ModelUnavailable:
        return None
