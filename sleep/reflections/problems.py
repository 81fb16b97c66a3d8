"""Recurring problems: similar failures on several occasions."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from language.terms import words
from memories.models import Lead, Reflection
from memories.reflections import ReflectionDraft
from sleep.reflections import sentences
from sleep.reflections.context import ReflectionContext, quoted

WINDOW = timedelta(days=60)
# After this long without it, the problem seems to have gone.
STILL_CURRENT = timedelta(days=30)
LEAST_OCCASIONS = 3
# Turns of one session that are this close are about one incident.
ONE_INCIDENT = timedelta(hours=1)
MOST_COMPARED = 500
MOST_CITED = 10


def find(context: ReflectionContext) -> Iterator[ReflectionDraft]:
    leads = context.leads(Lead.Kind.PROBLEM)
    leads.filter(look_at__lt=context.now - WINDOW).delete()
    for group in _groups(list(leads.filter(look_at__lte=context.now).order_by("-look_at", "-pk")[:MOST_COMPARED])):
        latest, count = group[0], _occasions(group)
        if count < LEAST_OCCASIONS or latest.look_at + STILL_CURRENT <= context.now:
            continue
        gists = [_gist(lead) for lead in group]
        gist = frozenset(term for term in gists[0] if 2 * sum(term in each for each in gists) > len(gists))
        first, last = context.dated(group[-1].look_at), context.dated(latest.look_at)
        when = f"on {last}" if first == last else f"between {first} and {last}"
        thought = ReflectionDraft(
            Reflection.Kind.RECURRING_PROBLEM,
            str(group[-1].memory.uid),
            f"This keeps happening, {count} times {when}. The latest: {quoted(latest.sentence)}",
            0.6 + min(count, 15) / 100,
            [lead.memory for lead in group[:MOST_CITED]],
            gist,
            expires_at=latest.look_at + STILL_CURRENT,
        )
        if context.is_new(thought) and not context.is_settled(gist, latest.look_at):
            yield thought


def _gist(lead: Lead) -> frozenset[str]:
    return sentences.gist(lead.sentence) - sentences.FAILURE_TERMS


def _groups(leads: list[Lead]) -> list[list[Lead]]:
    """Each is compared with a group's latest alone, so that no chain of near misses joins two problems."""
    groups: list[tuple[frozenset[str], set[str], list[Lead]]] = []
    for lead in leads:
        gist = _gist(lead)
        names = {word.term for word in words(lead.sentence) if word.is_identifier or "-" in word.typed} & gist
        for other, other_names, members in groups:
            shared = len(gist & other)
            is_elsewhere = names and other_names and not names & other_names
            is_close = shared >= 2 and shared**2 >= 0.2 * len(gist) * len(other)
            if (gist and gist == other) or (is_close and not is_elsewhere):
                members.append(lead)
                break
        else:
            groups.append((gist, names, [lead]))
    return [members for *_, members in groups]


def _occasions(group: list[Lead]) -> int:
    def is_same(later: Lead, earlier: Lead) -> bool:
        in_one_session = later.memory.session and later.memory.session == earlier.memory.session
        return bool(in_one_session) and later.look_at - earlier.look_at < ONE_INCIDENT

    return len(group) - sum(is_same(*pair) for pair in pairwise(group))
