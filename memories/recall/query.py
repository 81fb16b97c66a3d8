"""The query stage: its words and dates, their statistics in the corpus, its typos, and its vector."""

import math
import string
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import regex
from django.utils.functional import cached_property

from core.database import look_up
from core.times import FIRST_YEAR, LAST_YEAR
from inference.embedding import ModelUnavailable
from language import past
from language.detection import is_english
from language.inflection import query_words
from language.periods import Period, asks_when, find_periods
from language.terms import Word, count_terms, stems, words
from memories.recall.corpus import Corpus
from memories.vectors import Encoder, literal

# A pasted page has hundreds of terms, and each costs a look-up. Its vector still stands for the rest.
MOST_WORDS = 150
MOST_PERIODS = 8
# The parts of `deploy-api` together count for about as much as the whole.
PARTS_WEIGHT = 1.0
# Of a word's weight, this much goes to its stem, and the rest to the very spelling. Measured on XQuAD.
STEM_SHARE = 0.7
# "In May" is chiefly a date. As a keyword it would favour whatever mentions May, whenever that was.
DATE_WORD_WEIGHT = 0.5
# A memory's "yesterday" is another day than the query's.
_RELATIVE_TERMS = count_terms("yesterday today tonight tomorrow last next past ago day week weekend month year since")
# In "what happened on Monday" and "what did we talk about last week", these name no subject.
_EMPTY_TERMS = count_terms("happen occur go talk discuss say tell chat anything everything thing event new show list")
# A query is searched by its most telling terms.
MOST_TERMS = 48

# In a shorter word, one changed letter is as likely another word.
TYPO_LETTERS = range(5, 21)
MOST_TYPOS = 3
# A name in this share of the memories no longer narrows them down, and drowns the rest of the query's meaning.
COMMON_NAME_SHARE = 0.03
MOST_NAMES = 6
# A word is a speaker's name if that speaker said enough of the newest memories that hold it.
SAMPLED_HOLDERS = 24
SPOKEN_SHARE = 0.25


@dataclass(frozen=True)
class Query:
    text: str
    # Its content words, apart from those of its dates.
    words: list[Word]
    weights: dict[str, float]
    periods: list[Period]
    asks_when: bool
    # What its dates are reckoned from.
    now: datetime
    zone: ZoneInfo

    @property
    def is_only_about_days(self) -> bool:
        return bool(self.periods) and not self.words

    @cached_property
    def asks_about_past(self) -> bool:
        """In words such as "before" or "used to". Whether a named period is past depends on each change's date."""
        return past.asks_about_past(self.text)

    @property
    def identifiers(self) -> list[str]:
        return [word.term for word in self.words if word.is_identifier]


@dataclass(frozen=True)
class Terms:
    """The terms of a query and of working memory, as the corpus knows them."""

    # In how many memories each occurs. Those that occur in none are left out.
    frequencies: dict[str, int]
    # What keyword search looks for, and the weight of each.
    keywords: dict[str, float]
    # Those of working memory that the query lacks.
    in_mind: list[str]
    # Those that spread activation.
    cues: list[str]
    # Typos, and what they were read as.
    corrections: dict[str, str]
    # For each stem in another language, the term of the word that it stands for.
    stands_for: dict[str, str] = field(default_factory=dict)

    @property
    def shown(self) -> list[str]:
        """The keywords as a person would know them, the most telling first."""
        return list(dict.fromkeys(self.stands_for.get(term, term) for term in self.keywords))

    @property
    def counted(self) -> dict[str, float]:
        """What is counted in each candidate. Cues weigh nothing as keywords."""
        cues = (cue for cue in self.cues if cue in self.frequencies and cue not in self.keywords)
        return self.keywords | dict.fromkeys(cues, 0.0)


@dataclass(frozen=True)
class QueryVector:
    """The query's vector, and the model that made it."""

    encoder: Encoder
    array: np.ndarray

    @cached_property
    def for_ranking(self) -> np.ndarray:
        return self.encoder.embedder.for_ranking(self.array)

    @cached_property
    def topic(self) -> np.ndarray:
        return self.encoder.embedder.calibration.topic(self.array)

    @cached_property
    def params(self) -> dict[str, Any]:
        return {"vector": literal(self.for_ranking), "model": self.encoder.model.pk}


def parse_query(text: str, now: datetime, zone: ZoneInfo) -> Query:
    named = find_periods(text, now, zone)
    periods = [each for each in named if each.start.year >= FIRST_YEAR and each.end.year <= LAST_YEAR][:MOST_PERIODS]
    undated = text
    for start, end in {period.span for period in periods}:
        undated = undated[:start] + " " * (end - start) + undated[end:]
    content = distinct_words(undated)
    if periods and all(word.term in _EMPTY_TERMS for word in content):
        content = []
    date_terms = (word.term for period in periods for word in words(period.text))
    weights = {term: DATE_WORD_WEIGHT for term in date_terms if term not in _RELATIVE_TERMS}
    for term, weight in weigh(content).items():
        weights[term] = max(weights.get(term, 0), weight)
    return Query(text, content, weights, periods, asks_when(text), now, zone)


def distinct_words(text: str) -> list[Word]:
    return list({word.term: word for word in query_words(text)}.values())[:MOST_WORDS]


def weigh(asked: Sequence[Word]) -> dict[str, float]:
    parts: dict[str, float] = {}
    for word in asked:
        for part in word.parts:
            parts[part] = max(parts.get(part, 0), PARTS_WEIGHT / max(len(word.parts), 2))
    return parts | {word.term: 1.0 for word in asked}


def look_up_terms(query: Query, in_mind: Sequence[str], corpus: Corpus, speller: Encoder | None) -> tuple[Query, Terms]:
    """The query again, with its typos mended if there is a model to tell them from words, and its terms."""
    frequencies = corpus.frequencies({*query.weights, *in_mind, *(form for word in query.words for form in word.forms)})
    unknown = [word for word in query.words if frequencies.keys().isdisjoint((word.term, *word.forms))]
    corrections = {}
    if speller and unknown and is_english(query.text):
        corrections = find_typos(corpus, unknown, speller.embedder.count_tokens)
    if corrections:
        query = parse_query(_respelled(query.text, corrections), query.now, query.zone)
        frequencies |= corpus.frequencies(query.weights)
    in_mind = [term for term in in_mind if term not in query.weights]
    cues = [*(word.term for word in query.words), *in_mind]
    stands_for = {form: word.term for word in query.words for form in word.forms if form in frequencies}
    # A stem counts only the memories in its language, which would make a common name look rare.
    frequencies |= {form: max(frequencies[form], frequencies.get(term, 0)) for form, term in stands_for.items()}
    keywords = weigh_terms(_with_stems(query, stands_for), frequencies, corpus.size)
    return query, Terms(frequencies, keywords, in_mind, cues, corrections, stands_for)


def _with_stems(query: Query, stands_for: Mapping[str, str]) -> dict[str, float]:
    """English memories have no such stems, so in what may be an English query the spelling keeps its full weight."""
    spelling = 1.0 if not stands_for or is_english(query.text) else 1 - STEM_SHARE
    return dict.fromkeys(stands_for, STEM_SHARE) | query.weights | dict.fromkeys(stands_for.values(), spelling)


def weigh_terms(weights: Mapping[str, float], frequencies: Mapping[str, int], size: int) -> dict[str, float]:
    """Each term's weight in the query times its inverse document frequency, for the terms that occur at all."""
    weighted = {
        term: weights[term] * math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))
        for term, count in frequencies.items()
        if term in weights
    }
    return dict(sorted(weighted.items(), key=lambda item: -item[1])[:MOST_TERMS])


def find_typos(corpus: Corpus, unknown: Sequence[Word], count_tokens: Callable[[str], int]) -> dict[str, str]:
    """For words that occur in no memory, the spelling one slip away that occurs in most.

    A word that the model knows whole is a real one, and is left alone. So are identifiers, and words with a capital:
    Mikaela is somebody other than Mikael.
    """
    plain = [word.typed for word in unknown if word.typed.isascii() and not word.parts]
    letters = [typed for typed in plain if typed.isalpha() and typed.islower()]
    suspects = [typed for typed in letters if len(typed) in TYPO_LETTERS and count_tokens(f" {typed}") > 1]
    found = {}
    for typed in suspects[:MOST_TYPOS]:
        spellings = _slips(typed)
        term_of = dict(zip(spellings, stems(spellings), strict=True))
        if frequencies := corpus.frequencies(set(term_of.values())):
            best = max(sorted(frequencies), key=frequencies.__getitem__)
            # Several spellings share a stem. The real one is that which the model cuts into the fewest pieces.
            found[typed] = min(
                (each for each in spellings if term_of[each] == best), key=lambda each: count_tokens(f" {each}")
            )
    return found


def _respelled(text: str, spellings: Mapping[str, str]) -> str:
    return regex.sub(r"\b\L<typos>\b", lambda match: spellings[match[0]], text, typos=list(spellings))


def _slips(word: str) -> list[str]:
    """With a letter left out, added, changed or swapped with the next. People seldom get the first one wrong."""
    cuts = [(word[:place], word[place:]) for place in range(1, len(word) + 1)]
    spellings = {head + tail[1:] for head, tail in cuts} | {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    for head, tail in cuts:
        spellings.update(head + letter + rest for letter in string.ascii_lowercase for rest in (tail, tail[1:]))
    return sorted(spellings - {word})


def embed_query(encoder: Encoder, text: str) -> QueryVector | None:
    """None where the model is away."""
    try:
        return QueryVector(encoder, encoder.embedder.embed_queries([text])[0])
    except ModelUnavailable:
        return None


def text_to_embed(query: Query, terms: Terms, corpus: Corpus) -> str:
    names = regular_speakers(corpus, query.words, terms.frequencies)
    # Where the query is about nothing else, the name is all that it means.
    return _addressed(query.text, names) if len(names) < len(query.words) else query.text


def regular_speakers(corpus: Corpus, words: Sequence[Word], frequencies: Mapping[str, int]) -> list[Word]:
    """The query's words that name somebody who speaks a lot in these scopes."""
    common = {word.term: word for word in words if frequencies.get(word.term, 0) >= COMMON_NAME_SHARE * corpus.size > 0}
    if not common:
        return []
    rows = _speakers_of(corpus, sorted(common, key=lambda term: -frequencies[term])[:MOST_NAMES])
    names = {
        term
        for term, speaker, count in rows
        if count >= SPOKEN_SHARE * min(frequencies[term], SAMPLED_HOLDERS)
        and term in count_terms(speaker)
        # A speaker called "support" must not turn "support hours" into "you hours".
        and (speaker[0].isupper() or common[term].typed[0].isupper())
    }
    return [word for word in words if word.term in names]


def _speakers_of(corpus: Corpus, terms: list[str]) -> list[tuple[str, str, int]]:
    """Who said the newest memories that hold each term, and how many of them."""
    if cached := corpus.cached:
        said = Counter(
            (term, who) for term in terms for who in cached.holding([term], SAMPLED_HOLDERS, "label").values()
        )
        return [(term, speaker, count) for (term, speaker), count in said.items() if speaker]
    return look_up(
        f"""
        SELECT t, m.speaker, count(*) FROM unnest(%(terms)s::text[]) t, LATERAL (
            SELECT (SELECT speaker FROM memories_memory WHERE id = memory_id) FROM memories_posting
            WHERE team_id = %(team)s AND term = t AND scope_id = ANY(%(scopes)s::int[])
            ORDER BY scope_id DESC, memory_id DESC LIMIT {SAMPLED_HOLDERS}
        ) m WHERE m.speaker <> '' GROUP BY 1, 2
        """,
        corpus.params | {"terms": terms},
    )


def _addressed(text: str, names: Sequence[Word]) -> str:
    """As it would be put to the person: "Where does Ana's dog sleep?" becomes "Where does your dog sleep?"."""
    bare = [regex.sub(r"['’]s$", "", word.typed) for word in names]
    pattern = r"\b\L<names>(?:(?: |,? and )\L<names>)*(?P<owns>['’]s)?\b"
    return regex.sub(pattern, lambda match: "your" if match["owns"] else "you", text, names=bare) if bare else text
