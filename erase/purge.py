"""Purging: deleting memories with every trace of them, also in summaries. Call these in a transaction, with access
checked.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise

from django.db.models import Exists, F, OuterRef
from django.db.models.functions import Collate

from accounts import events
from accounts.models import Scope
from core.text import fold
from erase import lineages
from facts import erase as facts
from facts.models import Assertion
from language.sentences import spans
from language.terms import count_terms
from memories import attention, edits, hooks, keyword_index, reflections
from memories.attention import digests
from memories.lexicon import erase as lexicon
from memories.models import AssociationSource, ClearedTurns, Memory, Posting, Slot, Summary, Usage
from memories.upkeep.summaries import RETIRED_TEXT, rebuild_summaries

# One word in common is no quotation.
FEWEST_TERMS = 2
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")

# Few enough that the scope's writers never wait long.
BATCH_MEMORIES = 200


def sentences(text: str) -> list[str]:
    """Each with the white space that follows it, so that joining them again changes nothing."""
    starts = [start for start, _ in spans(text)]
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])]


class TextMatcher:
    """Of some texts, whatever their case, accents and punctuation."""

    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        self._wholes = {_plain(text) for text in texts if _plain(text).strip()}
        self._sentences = {_plain(each) for text in texts for each in sentences(text) if _is_telling(each)}

    def is_quoted_by(self, text: str) -> bool:
        """It is one of the texts, holds a sentence of one, or is an excerpt of one."""
        plain = _plain(text)
        if plain in self._wholes or any(sentence in plain for sentence in self._sentences):
            return True
        return any(plain in whole for whole in self._wholes) and _is_telling(text)


def _plain(text: str) -> str:
    return f" {' '.join(_WORD.findall(fold(text)))} "


def _is_telling(text: str) -> bool:
    return count_terms(text).total() >= FEWEST_TERMS and bool(_plain(text).strip())


def _retelling_summaries(member_ids: Collection[int]) -> set[int]:
    """The ids of the summaries of these memories, of those summaries' later versions, and so on."""
    found = set(member_ids)
    fresh = list(found)
    while fresh:
        summaries = Summary.objects.filter(member_ids__overlap=fresh).values_list("pk", flat=True)
        fresh = list(set(lineages.with_later(list(summaries))) - found)
        found.update(fresh)
    return found - set(member_ids)


def _rewrite_without(erased: Sequence[Memory], retelling_ids: Collection[int]) -> None:
    """Call this after the members are deleted, with the scopes locked."""
    rebuild_summaries([memory.pk for memory in erased])
    if not retelling_ids:
        return
    wording = TextMatcher(memory.content for memory in erased)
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
    edits.rewrite(memory, fields)
    hooks.announce([memory.pk])


def hold(choose: Callable[[], Sequence[int]]) -> list[Memory]:
    """The chosen memories, locked with every scope that holds a trace of them.

    `choose` is asked again under the locks, since the answer may have changed while we waited for them.
    """
    locked: set[int] = set()
    while wanted := _scopes_with_traces(ids := choose()) - locked:
        # In the order of `open_scopes`, whatever the database's collation.
        in_order = Scope.objects.filter(pk__in=wanted).order_by(Collate("name", "C"))
        list(in_order.select_for_update(no_key=True).values_list("pk"))
        locked |= wanted
    # A recall locks the uses and then the memory, and so must we.
    list(Usage.objects.filter(pk__in=ids).order_by("pk").select_for_update().values_list("pk"))
    # The full lock keeps a write in another scope from citing them meanwhile.
    return list(Memory.objects.filter(pk__in=ids).order_by("pk").select_for_update(of=["self"]).select_related("scope"))


def purge(memories: Sequence[Memory]) -> None:
    """Of memories that `hold` gave."""
    if not memories:
        return
    ids = [memory.pk for memory in memories]
    retelling = list(Memory.objects.filter(pk__in=_retelling_summaries(ids)).select_related("scope"))
    events.scopes_changed(_scopes_with_traces(ids))
    rewritten_digests = []
    for scope, own in _by_scope(memories).items():
        rewritten_digests += _forget_in_attention(scope, own)
        _drop_quoting_slots(scope, own)
    # What was drawn from a summary may have come from the erased. Sleep draws the rest again.
    for scope, own in _by_scope([*memories, *retelling, *rewritten_digests]).items():
        lexicon.forget_traces(scope, own)
        reflections.forget_traces(scope, own)
    facts.forget_sources([*memories, *retelling])
    lineages.bridge(memories[0].team_id, set(ids))
    keyword_index.remove_postings(ids)
    Memory.objects.filter(pk__in=ids).only("pk").delete()
    _rewrite_without(memories, [memory.pk for memory in retelling])
    _drop_empty_sessions(memories)


def _scopes_with_traces(memory_ids: Sequence[int]) -> set[int]:
    """A memory that was moved has left some behind."""
    ids = {*memory_ids, *_retelling_summaries(memory_ids)}
    return {
        *Memory.objects.filter(pk__in=ids).values_list("scope", flat=True),
        *Assertion.objects.drawn_from(ids).values_list("scope", flat=True),
        *AssociationSource.objects.filter(memory__in=ids).values_list("association__scope", flat=True),
    }


def _by_scope(memories: Sequence[Memory]) -> dict[Scope, list[Memory]]:
    grouped: dict[Scope, list[Memory]] = {}
    for memory in memories:
        grouped.setdefault(memory.scope, []).append(memory)
    return grouped


def _forget_in_attention(scope: Scope, memories: Sequence[Memory]) -> list[Memory]:
    """Returns the digests that lost an entry."""
    revisions = digests.of_scope(scope).values_list("pk", "revision")
    before = set(revisions.all())
    attention.forget_traces(scope, memories)
    changed = [pk for pk, _ in before - set(revisions.all())]
    return list(Memory.objects.filter(pk__in=changed).select_related("scope"))


def _drop_quoting_slots(scope: Scope, memories: Sequence[Memory]) -> None:
    if slots := list(Slot.objects.filter(scope=scope).values_list("pk", "content")):
        wording = TextMatcher(memory.content for memory in memories)
        Slot.objects.filter(pk__in=[pk for pk, content in slots if wording.is_quoted_by(content)]).delete()


def _drop_empty_sessions(erased: Sequence[Memory]) -> None:
    """A session's name can say as much as its turns."""
    turns = Memory.objects.filter(scope=OuterRef("scope"), session=OuterRef("session")).exclude(session="")
    scopes, sessions = {memory.scope_id for memory in erased}, {memory.session for memory in erased}
    ClearedTurns.objects.filter(~Exists(turns), scope__in=scopes, session__in=sessions).delete()
