"""Taking erased memories out of the summaries of them, also those that somebody has edited or superseded since."""

from collections.abc import Collection, Sequence

from django.db.models import F

from brainkeep.erase import lineages
from brainkeep.erase.quotes import Wording, sentences
from core.terms import count_terms
from memories import changes, rewriting
from memories.models import Memory, Posting, Summary
from memories.upkeep.summaries import RETIRED_TEXT, rebuild_summaries


def retelling(member_ids: Collection[int]) -> set[int]:
    """The ids of the summaries of these memories, of those summaries' later versions, and so on."""
    found = set(member_ids)
    fresh = list(found)
    while fresh:
        summaries = Summary.objects.filter(member_ids__overlap=fresh).values_list("pk", flat=True)
        fresh = list(set(lineages.with_later(list(summaries))) - found)
        found.update(fresh)
    return found - set(member_ids)


def rewrite_without(erased: Sequence[Memory], retelling_ids: Collection[int]) -> None:
    """Call this after the members are deleted, with the scopes locked."""
    rebuild_summaries([memory.pk for memory in erased])
    if not retelling_ids:
        return
    wording = Wording(memory.content for memory in erased)
    terms = {term for memory in erased for term in memory.terms}
    postings = Posting.objects.filter(team_id=erased[0].team_id, scope_id__in={memory.scope_id for memory in erased})
    others = postings.exclude(memory_id__in=retelling_ids)

    def tells(text: str) -> bool:
        # A rewording gives itself away by a word that it can only have from the erased.
        borrowed = terms.intersection(count_terms(text))
        return wording.is_quoted_by(text) or not all(others.filter(term=term).exists() for term in borrowed)

    for pk in sorted(retelling_ids):
        memory = Memory.objects.select_for_update(no_key=True).get(pk=pk)
        kept: dict[str, object] = {
            "title": "" if tells(memory.title) else memory.title,
            "tags": [tag for tag in memory.tags if not tells(tag)],
        }
        if not Summary.objects.filter(pk=pk, written_revision=F("memory__revision")).exists():
            parts = sentences(memory.content)
            if len(left := [part for part in parts if not tells(part)]) < len(parts):
                kept["content"] = "".join(left).strip() or RETIRED_TEXT
        _revise(memory, kept)


def _revise(memory: Memory, fields: dict[str, object]) -> None:
    # Even with the same words it gets a new revision, so that sleep derives again what was dropped with the erased.
    Summary.objects.filter(pk=memory.pk, written_revision=memory.revision).update(written_revision=memory.revision + 1)
    rewriting.rewrite(memory, fields)
    changes.announce([memory.pk])
