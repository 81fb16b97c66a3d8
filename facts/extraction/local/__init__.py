"""Extraction by rules of English grammar. They propose statements, which `facts.extraction.claims` then checks."""

import re
from dataclasses import replace
from itertools import islice

from facts.extraction.episodes import Episode
from facts.extraction.local import hedges
from facts.extraction.local.parser import read
from facts.extraction.local.sentences import MOST_CHARS, Tokens, sentences, written
from facts.extraction.local.subjects import Context
from facts.statements import Statement
from language.attribution import own_words
from language.detection import is_english
from language.terms import count_terms
from memories.updates import headings
from memories.updates.topics import fitted

MOST_STATEMENTS = 50
MOST_SENTENCES = 3_000
MOST_NAME_CHARS = 200
MOST_VALUE_CHARS = 1_000
# Rules cannot weigh one sentence against another, so there are two levels.
CONFIDENCE = 0.85
DOUBTFUL_CONFIDENCE = 0.5
# The check is shown the sentences on either side, where they are no longer than this.
NEIGHBOUR_TOKENS = 20

# How an agent notes what it was told: "User mentioned that she is vegetarian".
_SELF_REPORT = re.compile(
    r"\b((?:[Tt]he )?(?:[Uu]ser|[Cc]ustomer|[Cc]lient)) (?:has )?"
    r"(?:mention|stat|not|shar|confirm|explain|sa)(?:ed|e?s|id|ys) (?:that )?(?:s?he|they) "
)
# As "$29 per" and "950 a".
_CUT_OFF = re.compile(r"\d\S* (?:a|an|per|over|using|so)$")


def extract(episode: Episode) -> list[Statement]:
    context = Context(episode.speaker, episode.title[:MOST_NAME_CHARS].strip())
    found: dict[Statement, None] = {}
    text = own_words(episode.text[:MOST_CHARS], episode.speaker, strictly=True)
    said = [[], *islice(sentences(_SELF_REPORT.sub(r"\1 ", text)), MOST_SENTENCES), []]
    for before, sentence, following in zip(said, said[1:], said[2:], strict=False):
        if not hedges.is_claim(sentence) or hedges.takes_back(following) or not is_english(written(sentence)):
            context.last = None
            continue
        near = [each for each in (before, sentence, following) if each is sentence or len(each) <= NEIGHBOUR_TOKENS]
        evidence = " ".join(filter(None, [context.title, *map(_as_prose, near)]))
        stated = filter(_fits, read(sentence, context, episode))
        if not headings.are_in(episode.names, written(sentence)):
            stated = filter(_needs_no_title, stated)
        found |= dict.fromkeys(replace(each, evidence=evidence) for each in stated)
        if len(found) >= MOST_STATEMENTS:
            break
    kept = islice(found, MOST_STATEMENTS)
    return [replace(each, confidence=DOUBTFUL_CONFIDENCE if each.doubtful else CONFIDENCE) for each in kept]


def _as_prose(sentence: Tokens) -> str:
    return re.sub(r" (?=[.!?]( |$))", "", written(sentence))


def _needs_no_title(statement: Statement) -> bool:
    """Under "Staging", what is said of "the database", or of Python's version, does not hold everywhere."""
    is_anybodys = statement.key == "version" or all(map(fitted().is_common, count_terms(statement.entity)))
    return statement.category == "personal" or not is_anybodys


def _fits(statement: Statement) -> bool:
    most = MOST_NAME_CHARS if statement.is_relation else MOST_VALUE_CHARS
    return (
        0 < len(statement.entity) <= MOST_NAME_CHARS
        and 0 < len(statement.key) <= 100
        and 0 < len(statement.value) <= most
        and not _CUT_OFF.search(statement.value)
        and statement.entity.casefold() != statement.value.casefold()
    )
