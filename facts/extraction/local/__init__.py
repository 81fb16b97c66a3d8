"""Extraction by rules of English grammar, with no model. Where it is unsure it says nothing."""

from dataclasses import replace
from itertools import islice

from facts.extraction.episodes import Episode
from facts.extraction.local import hedges
from facts.extraction.local.parser import read
from facts.extraction.local.sentences import sentences
from facts.extraction.local.subjects import Context
from facts.statements import Statement

MOST_STATEMENTS = 50
MOST_SENTENCES = 3_000
MOST_NAME_CHARS = 200
MOST_VALUE_CHARS = 1_000
# Rules cannot weigh one sentence against another, so there are two levels.
CONFIDENCE = 0.85
DOUBTFUL_CONFIDENCE = 0.5


def extract(episode: Episode) -> list[Statement]:
    context = Context(episode.speaker, episode.title[:MOST_NAME_CHARS].strip())
    found: dict[Statement, None] = {}
    all_sentences = list(islice(sentences(episode.text), MOST_SENTENCES))
    for sentence, following in zip(all_sentences, [*all_sentences[1:], []], strict=False):
        if not hedges.is_claim(sentence) or hedges.takes_back(following):
            context.last = None
            continue
        found |= dict.fromkeys(filter(_fits, read(sentence, context, episode)))
        if len(found) >= MOST_STATEMENTS:
            break
    kept = islice(found, MOST_STATEMENTS)
    return [replace(each, confidence=DOUBTFUL_CONFIDENCE if each.doubtful else CONFIDENCE) for each in kept]


def _fits(statement: Statement) -> bool:
    most = MOST_NAME_CHARS if statement.is_relation else MOST_VALUE_CHARS
    return (
        0 < len(statement.entity) <= MOST_NAME_CHARS
        and 0 < len(statement.key) <= 100
        and 0 < len(statement.value) <= most
        and statement.entity.casefold() != statement.value.casefold()
    )
