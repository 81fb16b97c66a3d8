"""Error messages: error messages for the dashboard, with a label in place of a field's API name."""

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


def in_plain_words(problem: Problem) -> str:
    return f"{_label(problem.place)}: {reason_of(problem)}" if problem.place else problem.message


def reason_of(problem: Problem) -> str:
    """What is wrong with the field that the problem is about, if it is about one."""
    return problem.fields[problem.place][0] if problem.place else ""


def _label(place: str) -> str:
    """`steps[0].text` reads "Steps 1, text"."""
    words = re.sub(r"[^\W\d]\w*", lambda name: _LABELS.get(name[0], name[0].replace("_", " ")), place)
    words = re.sub(r"\[(\d{1,9})\]", lambda index: f" {int(index[1]) + 1}", words).replace(".", ", ")
    return words[:1].upper() + words[1:]
