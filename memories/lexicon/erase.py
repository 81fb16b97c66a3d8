"""Erasure: taking the words of erased memories out of the lexicon."""

from collections.abc import Iterable

from django.db.models import Q

from accounts.models import Scope
from language.terms import count_terms
from memories.models import Association, AssociationSource, Memory, Posting


def forget_traces(scope: Scope, memories: Iterable[Memory]) -> None:
    """Call this under the scope's lock, before the memories are deleted. It checks no access.

    What they taught goes, also in a scope that they were moved from. A pinned or added link goes if it holds one of
    their words that no other live memory of its scope has. A blocked pair then stays blocked, without its words.
    """
    ids = [memory.pk for memory in memories]
    taught = set(AssociationSource.objects.filter(memory__in=ids).values_list("association", flat=True))
    links = Association.objects.filter(team=scope.team_id)
    links.filter(pk__in=taught, kind=Association.Kind.LEARNED).delete()
    chosen = links.filter(Q(scope=scope) | Q(pk__in=taught)).exclude(kind=Association.Kind.LEARNED).exclude(term="")
    if not chosen:
        return
    theirs = {term for terms in Memory.objects.filter(pk__in=ids).values_list("terms", flat=True) for term in terms}
    for link in chosen:
        terms = set(count_terms(f"{link.term}\n{link.related}"))
        # A memory that taught it may have had the word only before an edit.
        suspect = terms if link.pk in taught else terms & theirs
        others = Posting.objects.filter(team_id=link.team_id, scope_id=link.scope_id).exclude(memory_id__in=ids)
        if all(others.filter(term=term).exists() for term in suspect):
            continue
        if link.kind == Association.Kind.REMOVED:
            links.filter(pk=link.pk).update(term="", related="")
        else:
            link.delete()
