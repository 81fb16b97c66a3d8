"""The stages of a search, in order."""

from django.utils import timezone

from accounts.access import Actor
from core.database import release_connection
from core.embedding import ModelUnavailable
from core.stopwatch import Stopwatch
from memories.archive import fading
from memories.models import PendingVector
from memories.recall import dates, gate, keywords, nearest, signals, ties
from memories.recall.asking import NO_VECTORS, VECTORS_PENDING, Ask, Reading
from memories.recall.context import Candidate, gather
from memories.recall.corpus import open_corpus
from memories.recall.expansion import Expander
from memories.recall.nearest import Probe
from memories.recall.query import read_query
from memories.recall.ranking import ARCHIVED_SHARE, Ranked, rank, total
from memories.vectors import current_encoder
from memories.working import cue_terms

# Candidates from each of keywords and meaning, and from a named date, when few results are asked for.
CANDIDATES = 40
DATED_CANDIDATES = 15


class Search:
    """One query over scopes that the actor is known to read."""

    def __init__(self, actor: Actor, ask: Ask, scope_ids: list[int]) -> None:
        self.ask = ask
        self.watch = Stopwatch()
        self.now = ask.now or timezone.now()
        self.hybrid = ask.mode == "hybrid"
        self.query = read_query(ask.query, self.now, actor.team.zone)
        self.watch.lap("query")
        self.degraded: list[str] = []
        self.probe = None if ask.mode == "keywords" else self._embed(scope_ids)
        self.watch.lap("embedding")
        self.by_words = ask.mode != "vectors" or self.probe is None
        self.corpus = open_corpus(actor.team.pk, scope_ids, ask.filters)
        in_mind = cue_terms(actor, scope_ids, ask.filters.session) if self.hybrid else []
        self.in_mind = [term for term in in_mind if term not in self.query.weights]
        self.cues = [*(word.term for word in self.query.words), *self.in_mind]
        self.frequencies = self.corpus.frequencies({*self.query.weights, *self.cues})
        self.terms = (
            keywords.weigh_terms(self.query.weights, self.frequencies, self.corpus.size) if self.by_words else {}
        )
        self.watch.lap("statistics")
        self.expander = Expander(self.corpus, self.query.words if self.hybrid else [], self.frequencies, self.now)
        self.watch.lap("lexicon")
        self.activations: dict[int, ties.Activation] = {}
        self.unrelated = False

    @property
    def reading(self) -> Reading:
        expansions, laps_ms = self.expander.expansions, self.watch.laps_ms
        return Reading(list(self.terms), self.query.periods, self.cues, self.unrelated, expansions, laps_ms)

    def run(self) -> list[Ranked]:
        count = max(CANDIDATES, self.ask.n)
        has_no_terms = self.by_words and not self.query.weights and not self.query.periods
        literal_matches = keywords.by_characters(self.corpus, self.query.text, count) if has_no_terms else []
        if not (candidates := self._candidates(literal_matches, count)):
            return []
        self.watch.lap("candidates")
        self.unrelated = not literal_matches and self._is_unrelated(candidates)
        if self.unrelated:
            return []
        # The share is set for the hybrid score. Of BM25 alone, a good match often has less.
        archived_share = ARCHIVED_SHARE if self.hybrid else 0
        ranked = rank(candidates, self._signals(candidates, literal_matches), self.ask.n, archived_share)
        self.watch.lap("ranking")
        return gate.without_filler(ranked, self.probe) if self.ask.no_filler and self.hybrid else ranked

    def _embed(self, scope_ids: list[int]) -> Probe | None:
        try:
            encoder = current_encoder()
            waiting = PendingVector.objects.filter(scope__in=scope_ids).exists()
            release_connection()
            [vector] = encoder.embedder.embed_queries([self.query.text])
        except ModelUnavailable:
            self.degraded.append(NO_VECTORS)
            return None
        if waiting:
            self.degraded.append(VECTORS_PENDING)
        return Probe(encoder, vector)

    def _candidates(self, literal_matches: list[int], count: int) -> list[Candidate]:
        corpus, terms, probe = self.corpus, self.terms, self.probe
        seeds = [*literal_matches, *keywords.by_keywords(corpus, terms, count)]
        self.watch.lap("keywords")
        if probe:
            seeds += nearest.by_meaning(corpus, probe, count)
            self.watch.lap("vectors")
        if self.hybrid:
            seeds += dates.by_date(corpus, self.query.periods, terms, probe, max(DATED_CANDIDATES, self.ask.n))
            self.watch.lap("dates")
            seeds += self.expander.seeds()
        if not seeds:
            return []
        known_cues = [cue for cue in self.cues if cue in self.frequencies]
        return gather(corpus, list(dict.fromkeys(seeds)), list(terms), known_cues, probe, with_context=self.hybrid)

    def _is_unrelated(self, candidates: list[Candidate]) -> bool:
        # While vectors are missing, a low best cosine says nothing.
        if not self.hybrid or self.probe is None or self.degraded:
            return False
        eligible = [each for each in candidates if each.eligible]
        known_terms = {*self.frequencies, *self.expander.vouched_terms}
        return not gate.is_related(self.query, eligible, known_terms, self.probe, self.corpus.size)

    def _signals(self, candidates: list[Candidate], literal_matches: list[int]) -> signals.Values:
        terms, mean_length = self.terms, self.corpus.mean_length
        noise_spread = self.probe.encoder.embedder.noise_spread if self.probe else None
        own = signals.own_match(candidates, terms, mean_length, noise_spread)
        if not self.hybrid:
            only = "keywords" if self.by_words else "meaning"
            return {only: own[only]}
        levels = ties.activations(candidates, len(self.cues), self.frequencies, self.corpus.size, fading(), self.now)
        self.activations = {candidate.id: level for candidate, level in zip(candidates, levels, strict=True)}
        values = (
            own
            | signals.in_context(candidates, own, terms, mean_length)
            | signals.from_query(candidates, self.query, terms, literal_matches)
            | ties.tie_breakers(candidates, own, levels)
        )
        fans = {term: self.frequencies[term] for term in self.in_mind if term in self.frequencies}
        values["in_mind"] = ties.in_mind(candidates, own, fans, self.corpus.size)
        lifts = self.expander.lifts(candidates, list(terms), total(values))
        # A link stands in for the query's words, not for its date.
        return values | {"lexicon": lifts * values["date"] if self.query.periods else lifts}
