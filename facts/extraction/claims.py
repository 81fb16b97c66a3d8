"""The check of extracted statements: the judge reads each as a claim, beside the words that it was drawn from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from facts.extraction.episodes import Episode, Extracted
from facts.statements import Statement
from inference import judge
from language.attribution import own_words

# The judge's probability from which a statement is asserted, and from which it is at least held for review.
ASSERTED_FROM, REVIEWED_FROM = 0.6, 0.25
# It overrules an LLM only where it is all but certain.
DOUBTED_BELOW, NO_PROFILE_FROM, NO_CHANGE_BELOW = 0.1, 0.97, 0.002

_ENGLISH = re.compile(r"\b(?:I|[Tt]he|[Mm]y|and|with|you|that|this|have|our|are|from|at|she|it)\b")


def checked(statements: Sequence[Statement], speaker: str) -> list[Statement]:
    """Of the local rules, which see grammar and no meaning. Raises ModelUnavailable."""
    own = chances(statements, speaker)
    about = {(each.entity, each.evidence): chance for each, chance in zip(statements, own, strict=True)}
    # "My dentist Anna lives in Riga" must not be kept without who Anna is.
    odds = [
        max(chance, about.get((each.value, each.evidence), 0)) for each, chance in zip(statements, own, strict=True)
    ]
    return [
        each if chance >= ASSERTED_FROM or each.doubtful else held(each)
        for each, chance in zip(statements, odds, strict=True)
        if chance >= REVIEWED_FROM or each.doubtful
    ]


def checked_of_llm(statements: Sequence[Statement], episode: Episode) -> list[Statement]:
    """An LLM may know better than the judge, so what the judge doubts is only held for review."""
    own = own_words(episode.text, episode.speaker)
    readable = [each for each in statements if _is_english(each.evidence)]
    odds = dict(zip(readable, chances(readable, episode.speaker), strict=True))

    def is_relayed(each: Statement) -> bool:
        return each.entity == episode.speaker and each.value in episode.text and each.value not in own

    return [held(each) if odds.get(each, 1) < DOUBTED_BELOW or is_relayed(each) else each for each in statements]


def drop_unlikely(found: Extracted, episodes: Mapping[int, Episode]) -> None:
    """Of the profile sentences and changes that an LLM chose, those that the judge rules out. Small models guess."""
    for id, chosen in found.profile.items():
        quotes = [episodes[id].text[slice(*each.span)] for each in chosen] if id in episodes else []
        judged = zip(chosen, quotes, judge.profile_chances(quotes), strict=False)
        chosen[:] = [each for each, text, odds in judged if odds["none"] < NO_PROFILE_FROM or not _is_english(text)]
    for id, changed in found.changes.items():
        guessed = [each for each in changed if not each[1] and id in episodes and each[0] in episodes]
        pairs = [(episodes[earlier].text, episodes[id].text) for earlier, _ in guessed]
        for each, pair, chance in zip(guessed, pairs, judge.changes(pairs), strict=True):
            if chance < NO_CHANGE_BELOW and all(map(_is_english, pair)):
                changed.remove(each)


def _is_english(text: str) -> bool:
    return bool(_ENGLISH.search(text))


def chances(statements: Sequence[Statement], speaker: str) -> list[float]:
    return judge.supports([(each.evidence, as_claim(each, speaker)) for each in statements])


def held(statement: Statement) -> Statement:
    return replace(statement, doubtful=True, confidence=min(statement.confidence or 1, 0.5))


def as_claim(statement: Statement, speaker: str) -> str:
    # A note may name the speaker.
    me = "I" if speaker == "I" or speaker.casefold() not in statement.evidence.casefold() else speaker
    entity = me if statement.entity == speaker else statement.entity.replace(f"{speaker}'s ", "my ", me == "I")
    value = "me" if statement.value == speaker and me == "I" else statement.value
    return f"{entity}, {'no longer ' * statement.ends}{statement.key.replace('_', ' ')}: {value}."
