"""Putting a query in the words of the memories: mending its typos, and speaking to whoever it names."""

import string
from collections.abc import Callable, Mapping, Sequence

import regex

from core.database import look_up
from language.terms import Word, count_terms, stems
from memories.recall.corpus import Corpus

# In a shorter word, one changed letter is as likely another word.
TYPO_LETTERS = range(5, 21)
MOST_TYPOS = 3
# A name in this share of the memories no longer narrows them down, and drowns the rest of the query's meaning.
COMMON_NAME_SHARE = 0.03
MOST_NAMES = 6
# A word is a speaker's name if that speaker said enough of the newest memories that hold it.
SAMPLED_HOLDERS = 24
SPOKEN_SHARE = 0.25


def corrections(corpus: Corpus, unknown: Sequence[Word], count_tokens: Callable[[str], int]) -> dict[str, str]:
    """For words that occur in no memory, the spelling one slip away that occurs in most.

    A word that the model knows whole is a real one, and is left alone. So are identifiers, and words with a capital:
    Mikaela is somebody other than Mikael.
    """
    plain = [word.typed for word in unknown if word.typed.isascii() and not word.parts]
    letters = [typed for typed in plain if typed.isalpha() and typed.islower()]
    suspects = [typed for typed in letters if len(typed) in TYPO_LETTERS and count_tokens(typed) > 1]
    found = {}
    for typed in suspects[:MOST_TYPOS]:
        spellings = _slips(typed)
        term_of = dict(zip(spellings, stems(spellings), strict=True))
        if frequencies := corpus.frequencies(set(term_of.values())):
            best = max(sorted(frequencies), key=frequencies.__getitem__)
            # Several spellings share a stem. The real one is that which the model cuts into the fewest pieces.
            found[typed] = min((each for each in spellings if term_of[each] == best), key=count_tokens)
    return found


def respelled(text: str, spellings: Mapping[str, str]) -> str:
    return regex.sub(r"\b\L<typos>\b", lambda match: spellings[match[0]], text, typos=list(spellings))


def _slips(word: str) -> list[str]:
    """With a letter left out, added, changed or swapped with the next. People seldom get the first one wrong."""
    cuts = [(word[:place], word[place:]) for place in range(1, len(word) + 1)]
    spellings = {head + tail[1:] for head, tail in cuts} | {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    for head, tail in cuts:
        spellings.update(head + letter + rest for letter in string.ascii_lowercase for rest in (tail, tail[1:]))
    return sorted(spellings - {word})


def regular_speakers(corpus: Corpus, words: Sequence[Word], frequencies: Mapping[str, int]) -> list[Word]:
    """The query's words that name somebody who speaks a lot in these scopes."""
    common = {word.term: word for word in words if frequencies.get(word.term, 0) >= COMMON_NAME_SHARE * corpus.size > 0}
    if not common:
        return []
    rows = look_up(
        f"""
        SELECT t, m.speaker, count(*) FROM unnest(%(terms)s::text[]) t, LATERAL (
            SELECT (SELECT speaker FROM memories_memory WHERE id = memory_id) FROM memories_posting
            WHERE team_id = %(team)s AND term = t AND scope_id = ANY(%(scopes)s::int[])
            ORDER BY scope_id DESC, memory_id DESC LIMIT {SAMPLED_HOLDERS}
        ) m WHERE m.speaker <> '' GROUP BY 1, 2
        """,
        corpus.params | {"terms": sorted(common, key=lambda term: -frequencies[term])[:MOST_NAMES]},
    )
    names = {
        term
        for term, speaker, count in rows
        if count >= SPOKEN_SHARE * min(frequencies[term], SAMPLED_HOLDERS)
        and term in count_terms(speaker)
        # A speaker called "support" must not turn "support hours" into "you hours".
        and (speaker[0].isupper() or common[term].typed[0].isupper())
    }
    return [word for word in words if word.term in names]


def addressed(text: str, names: Sequence[Word]) -> str:
    """As it would be put to the person: "Where does Ana's dog sleep?" becomes "Where does your dog sleep?"."""
    bare = [regex.sub(r"['’]s$", "", word.typed) for word in names]
    pattern = r"\b\L<names>(?:(?: |,? and )\L<names>)*(?P<owns>['’]s)?\b"
    return regex.sub(pattern, lambda match: "your" if match["owns"] else "you", text, names=bare) if bare else text
