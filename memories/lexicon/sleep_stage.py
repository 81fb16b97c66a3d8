"""The lexicon's sleep stage: reading what was written since the last time, and storing its links for people to see."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.access import lock_scope
from accounts.models import Scope
from memories.lexicon import associations
from memories.lexicon.associations import LEAST_SUPPORT, AssociatedPhrase, Cue
from memories.lexicon.links import Kind, keys_of, read_choices, standing
from memories.lexicon.phrases import Phrase, key_of, phrases_in
from memories.models import Association, AssociationSource, LexiconProgress, Memory

SLICE_MEMORIES = 100
# Of one slice: the phrases that are looked up, and those of them whose partners are stored.
TESTED_PHRASES = 200
MOST_CUES = 40
CITED_TEACHERS = 6


@transaction.atomic
def learn_slice(scope: Scope) -> Counter[str]:
    """Counts the memories that it read. Empty when none was left."""
    # Under the writers' lock, or an erased word could be stored just after its traces were removed.
    if not lock_scope(scope):
        return Counter()
    unread = _unread(scope).order_by("updated_at", "pk")
    rows = list(unread.values_list("updated_at", "pk", "title", "content")[:SLICE_MEMORIES])
    if not rows:
        _learned(scope).exclude(pk__in=standing(_learned(scope)).values("pk")).delete()
        return Counter()
    cues = _cues(scope, [associations.masked_opening(title, content) for *_, title, content in rows])
    removed = read_choices(scope.team_id, [scope.pk], {key_of(cue.phrase) for cue in cues}).removed
    size = Memory.objects.filter(team=scope.team_id, scope=scope).live().count()
    found = [
        (cue, partner)
        for cue in cues
        for partner in associations.find_partners(scope.team_id, cue, size, removed[scope.pk, key_of(cue.phrase)])
    ]
    _store(scope, cues, found)
    place = {"team_id": scope.team_id, "changed_at": rows[-1][0], "memory_id": rows[-1][1]}
    LexiconProgress.objects.update_or_create(scope=scope, defaults=place)
    return Counter(lexicon_read=len(rows))


def preview(scope: Scope) -> Counter[str]:
    return Counter(lexicon_read=_unread(scope).count())


def _unread(scope: Scope) -> QuerySet[Memory]:
    memories = Memory.objects.filter(team=scope.team_id, scope=scope).live()
    if not (read := LexiconProgress.objects.filter(scope=scope).first()):
        return memories
    return memories.filter(Q(updated_at__gt=read.changed_at) | Q(updated_at=read.changed_at, pk__gt=read.memory_id))


def _learned(scope: Scope) -> QuerySet[Association]:
    return Association.objects.filter(team=scope.team_id, scope=scope, kind=Kind.LEARNED)


def _cues(scope: Scope, texts: Sequence[str]) -> list[Cue]:
    """The phrases most likely to be names: those that recur, and of them the longest and rarest."""
    counts = Counter(phrase for text in texts for phrase in phrases_in(text))
    frequencies = associations.count_postings(scope.team_id, scope.pk, {term for phrase in counts for term in phrase})
    rarity = {phrase: min(frequencies[term] for term in phrase) for phrase in counts}
    phrases = [phrase for phrase in counts if LEAST_SUPPORT <= rarity[phrase] < associations.MOST_POSTINGS]
    phrases.sort(key=lambda phrase: (-min(counts[phrase], 3), -len(phrase), rarity[phrase]))
    cues: dict[Phrase, Cue] = {}
    for cue in associations.find_cues(scope.team_id, [scope.pk], phrases[:TESTED_PHRASES], frequencies):
        longer = (each for each in cues.values() if set(cue.phrase) < set(each.phrase))
        if len(cue.teachers) >= LEAST_SUPPORT and not any(each.teachers == cue.teachers for each in longer):
            cues[cue.phrase] = cue
        if len(cues) == MOST_CUES:
            break
    return list(cues.values())


def _store(scope: Scope, cues: Sequence[Cue], found: Sequence[tuple[Cue, AssociatedPhrase]]) -> None:
    """A link that was there keeps its id, and one that a person has decided on is left alone."""
    links: dict[str, tuple[Association, AssociatedPhrase]] = {}
    for cue, partner in found:
        fields: dict[str, Any] = keys_of(cue.phrase, partner.phrase)
        fields |= {"term": cue.typed, "related": partner.typed, "strength": partner.strength}
        link = Association(team_id=scope.team_id, scope=scope, kind=Kind.LEARNED, **fields)
        links.setdefault(link.pair_key, (link, partner))
    for before in Association.objects.filter(scope=scope, pair_key__in=list(links)):
        if before.kind == Kind.LEARNED:
            link, _ = links[before.pair_key]
            link.uid, link.created_at = before.uid, before.created_at
        else:
            del links[before.pair_key]
    _learned(scope).filter(Q(pair_key__in=list(links)) | Q(term_key__in=[key_of(cue.phrase) for cue in cues])).delete()
    Association.objects.bulk_create(link for link, _ in links.values())
    AssociationSource.objects.bulk_create(
        AssociationSource(team_id=scope.team_id, association=link, memory_id=teacher.id, revision=teacher.revision)
        for link, partner in links.values()
        for teacher in partner.teachers[:CITED_TEACHERS]
    )
