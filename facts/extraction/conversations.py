"""What extraction reads: memories as episodes, the turns around them, and the facts on record about those named."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from django.db.models import Q, QuerySet

from facts.extraction.episodes import Episode, OnRecord
from facts.models import Assertion, Fact, Name
from facts.names import name_digest
from language.masking import masking
from memories.attention import digests
from memories.models import Memory, Summary
from memories.updates import headings

# Before a stretch that is to be read, so many turns are shown.
BACKGROUND_TURNS = 4
MOST_ON_RECORD = 30

_WORD = re.compile(r"\w[\w.-]*\w|\w")


@masking()
def episodes_of(memories: Sequence[Memory]) -> dict[int, Episode]:
    # A summary or a digest only repeats other memories.
    summaries = set(Summary.objects.filter(memory__in=memories).values_list("pk", flat=True))
    return {
        each.pk: Episode(
            each.pk,
            each.content,
            each.speaker.strip() or each.role or each.author.name,
            each.occurred_at,
            each.title,
            each.team.zone,
            each.role,
            each.session,
            each.revision,
            headings.names_of(each),
        )
        for each in memories
        if each.pk not in summaries and digests.TAG not in each.tags
    }


def in_conversations(scope_id: int, episodes: Sequence[Episode]) -> list[list[Episode]]:
    """Each conversation in order, with the turns before each as background. Notes stand together, in order too."""
    ordered = sorted(episodes, key=lambda each: (each.session, each.occurred_at, each.id))
    stretches = []
    for session, group in groupby(ordered, key=lambda each: each.session):
        turns = {each.id: each for each in group}
        for episode in list(turns.values()) if session else ():
            before = episodes_of(list(_turns_before(scope_id, episode)[:BACKGROUND_TURNS]))
            turns = {id: replace(each, is_background=True) for id, each in before.items()} | turns
        stretches.append(sorted(turns.values(), key=lambda each: (each.occurred_at, each.id)))
    return sorted(stretches, key=lambda turns: turns[-1].occurred_at)


@masking()
def on_record(scope_id: int, episodes: Sequence[Episode]) -> list[OnRecord]:
    """About the speakers, and about whatever is named in up to three words."""
    names = {each.speaker for each in episodes}
    for words in (_WORD.findall(each.text[:2_000]) for each in episodes if not each.is_assistants):
        names |= {" ".join(words[at : at + count]) for at in range(len(words)) for count in (1, 2, 3)}
    named = Name.objects.filter(scope=scope_id, digest__in=set(map(name_digest, names))).values("entity")
    current = Fact.objects.filter(scope=scope_id, slot__entity__in=named).current()
    facts = list(current.select_related("slot__entity", "slot__object").order_by("-valid_from")[:MOST_ON_RECORD])
    stating = Assertion.objects.filter(pk__in=[fact.assertion_ids[-1] for fact in facts])
    sources = dict(stating.values_list("pk", "source"))
    return [
        OnRecord(
            fact.slot.entity.name,
            fact.slot.key,
            fact.slot.object.name if fact.slot.object else fact.value,
            sources.get(fact.assertion_ids[-1]),
        )
        for fact in facts
    ]


def _turns_before(scope_id: int, episode: Episode) -> QuerySet[Memory]:
    earlier = Q(occurred_at__lt=episode.occurred_at) | Q(occurred_at=episode.occurred_at, pk__lt=episode.id)
    turns = Memory.objects.live().filter(earlier, scope=scope_id, session=episode.session)
    return turns.select_related("author", "team").defer("terms", "metadata").order_by("-occurred_at", "-pk")
