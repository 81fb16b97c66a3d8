"""A refusal as a person should read it. The API's own wording names fields as a program knows them."""

import re

from core.errors import Problem

# Those whose names do not read as words.
_LABELS = {
    "expires_at": "expiry",
    "ids": "selection",
    "max_tokens": "tokens of context",
    "min_cluster": "smallest cluster",
    "n": "results",
    "occurred_at": "when it happened",
    "older_than_days": "age in days",
    "q": "search",
    "refs": "cited memories",
    "ttl_seconds": "lifetime",
    "valid_from": "the start",
    "valid_to": "the end",
}
_MENTION = re.compile(rf"(?<= )`?({'|'.join(name for name in _LABELS if '_' in name)})`?(?=[ .,]|$)")
_OTHERS = re.compile(r" \(\d+ more in 'fields'\)$")


def in_plain_words(problem: Problem) -> str:
    place = next(iter(problem.fields), "")
    if not (subject := subject_of(problem)):
        return problem.message
    why = problem.fields[place][0] if _OTHERS.search(problem.message) else problem.message.removeprefix(f"{place}: ")
    return f"{subject}: {_MENTION.sub(lambda found: _LABELS[found[1]], why)}"


def subject_of(problem: Problem) -> str:
    """The field that the message opens with, if any. `steps[0].text` reads "Steps 1, text"."""
    place = next(iter(problem.fields), "")
    if not (place and problem.message.startswith(f"{place}: ")):
        return ""
    words = re.sub(r"[^\W\d]\w*", lambda name: _LABELS.get(name[0], name[0].replace("_", " ")), place)
    words = re.sub(r"\[(\d{1,9})\]", lambda index: f" {int(index[1]) + 1}", words).replace(".", ", ")
    return words[:1].upper() + words[1:]
