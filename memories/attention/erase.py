"""Erasure: removing what attention holds of memories that are being erased."""

import re
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from accounts.models import Scope
from core.text import fold, shorten
from memories.attention import digests
from memories.attention.classifier import TextType, read
from memories.attention.kinds import kind_of, template
from memories.models import Discard, Habit, Memory


@transaction.atomic
def forget_traces(scope: Scope, memories: Sequence[Memory]) -> None:
    """Drop the habits, discards and digest entries that repeat or quote the memories. The caller locks the scope."""
    texts = [text for memory in memories for text in _texts(memory)]
    # From a person, any text counts as a statement.
    kinds = [kind_of(text, sort) for text in texts for sort in {read(text).sort, TextType.STATEMENT}]
    wordings = {fold(text).rstrip(".!…") for text in texts} - {""}
    templates = {tuple(template(shorten(text, digests.ENTRY_CHARS))) for text in texts}
    ids = [memory.pk for memory in memories]

    def repeats(text: str) -> bool:
        folded = fold(text)
        return any(re.search(rf"(?<![a-z]){re.escape(each)}(?![a-z])", folded) for each in wordings if each in folded)

    discards = Discard.objects.filter(scope=scope)
    quoting = [pk for pk, content in discards.values_list("pk", "content").iterator(200) if repeats(content)]
    discards.filter(pk__in=quoting).delete()
    discards.filter(kind__in=[kind.key for kind in kinds]).delete()
    # A recalled memory may have been fed back into another scope.
    Discard.objects.filter(team=scope.team_id, quoted__overlap=ids).delete()
    Habit.objects.filter(scope=scope, key__in={key for kind in kinds for key in kind.keys}).delete()
    for digest in digests.of_scope(scope).exclude(pk__in=ids):
        heading, *entries = digest.content.splitlines()
        kept = [
            line for line in entries if not repeats(line) and tuple(template(digests.entry_text(line))) not in templates
        ]
        if kept != entries:
            digests.rewrite(digest, [heading, *kept], timezone.now())


def _texts(memory: Memory) -> list[str]:
    if digests.TAG in memory.tags:
        return [digests.entry_text(line) for line in memory.content.splitlines()[1:]]
    return [memory.content]
