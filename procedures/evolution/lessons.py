"""Lessons: a guard holds one for each variable, package or host that failed in the same way. Pure."""

from collections import defaultdict

from core import limits
from core.text import digest
from procedures.evolution import guard_text
from procedures.evolution.examples import OTHER
from procedures.evolution.fixes import best_fix, is_retry
from procedures.evolution.retries import without_retry
from procedures.steps import Failure, Step

# Beyond this the oldest gives way.
MAX_LESSONS = 5
# Their errors name a host or not as it happens, and mean the same one.
_ABOUT_A_SERVICE = (*guard_text.TRANSIENT, "auth", "certificate")
# Plain "also" would read as part of the remedy before it.
_ALSO = ". Either way, "


def learn(
    standing: Step | None, opening: str, kind: str, failures: list[Failure], cluster_of: dict[str, str]
) -> tuple[str, str] | None:
    """The guard's text and its `guard_things`, or None where the failures add nothing to it."""
    before = _lessons(standing, opening)
    lessons = list(before)
    for thing, group in _by_thing(kind, failures, cluster_of).items():
        new = [failure for failure in group if failure.is_new]
        errors = [failure.error for failure in group if failure.error.strip()]
        fix = "" if is_retry(fix := best_fix(group)) else fix
        if not new or not (fix or errors):
            continue
        keys = {_key(thing), *(_key(_thing(kind, failure, cluster_of)) for failure in group)}
        same = [one for one in lessons if one[0] in keys or (not one[0] and thing in one[1])]
        # Only a new fix or a new name is reason to reword: anything less makes versions that differ in nothing of use.
        is_news = not same and bool(fix or (thing and kind != OTHER))
        if lessons and not is_news and not (fix and fix == best_fix(new)):
            continue
        lesson = (_key(thing), guard_text.lesson(kind, errors, fix).replace(_ALSO, "; either way, "))
        if lesson[1] not in (text for _, text in lessons):
            lessons = [*(one for one in lessons if one not in same), lesson][-MAX_LESSONS:]
    if lessons == before:
        return None
    while len(text := opening + _ALSO.join(text for _, text in lessons)) > limits.STEP_CHARS and len(lessons) > 1:
        del lessons[0]
    return text, ",".join(key for key, _ in lessons)


def without_retries(guard: Step, opening: str) -> tuple[str, str] | None:
    """Its text and `guard_things` with no remedy that retries, or None where nothing is left."""
    kept = []
    for key, text in _lessons(guard, opening):
        check, _, remedy = text.partition(guard_text.OTHERWISE) if text.startswith("check that ") else ("", "", text)
        if rest := guard_text.OTHERWISE.join(filter(None, [check, without_retry(remedy)])):
            kept.append((key, rest))
    return (opening + _ALSO.join(text for _, text in kept), ",".join(key for key, _ in kept)) if kept else None


def _lessons(guard: Step | None, opening: str) -> list[tuple[str, str]]:
    """Each with the key of its thing, which is empty where an edit has made that uncertain."""
    if guard is None:
        return []
    texts, keys = guard.text.removeprefix(opening).split(_ALSO), guard.guard_things.split(",")
    return list(zip(keys if len(keys) == len(texts) else [""] * len(texts), texts, strict=True))


def _by_thing(kind: str, failures: list[Failure], cluster_of: dict[str, str]) -> dict[str, list[Failure]]:
    things = [_thing(kind, failure, cluster_of) for failure in failures]
    named = set(things) - {""}
    only = named.pop() if len(named) == 1 and kind in _ABOUT_A_SERVICE else ""
    groups = defaultdict(list)
    for thing, failure in zip(things, failures, strict=True):
        groups[thing or only].append(failure)
    return groups


def _thing(kind: str, failure: Failure, cluster_of: dict[str, str]) -> str:
    return cluster_of.get(failure.error, "") if kind == OTHER else guard_text.thing(kind, failure.error)


def _key(thing: str) -> str:
    return digest(thing)[:8]
