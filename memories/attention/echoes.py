"""Echo detection: noticing a text that only repeats memories, as when an agent feeds what it recalled back in."""

import re
from collections.abc import Sequence

from django.db.models import Q
from django.db.models.functions import Length

from accounts.access import Actor
from core import limits
from core.database import fetch
from core.text import fold
from language.masking import masking
from language.terms import count_terms
from memories.attention import digests
from memories.duplicates import wording
from memories.models import Memory

# A memory is found by its rarer terms, so the postings of a common one can be cut short.
POSTINGS_PER_TERM = 200
MOST_TERMS = 2_000
CANDIDATES = 2 * limits.RECALL_RESULTS

# What is put around results when they are joined: counts, numbers in brackets, ids, dates and scores.
_DECORATION = re.compile(
    r"\d+×|\[\d{1,3}\]|\[[0-9a-f]{8}\]|\b\d{1,3}[.)] |\b[0-9a-f]{8}-[0-9a-f-]{27}\b|score\W{1,3}[\d.]+|\(0\.\d+\)"
    r"|\d{4}-\d\d-\d\d(?:[t ][\d:.]+(?:z|\+00:00)?)?"
)
# Where a quote ends. "Blood group A" is not quoted by "blood group A+", nor "set it to 4" by "set it to 4.5".
_ENDS = r"(?![+%#°$€£\d-]|[.,]\d)"
_FRAMING = frozenset(
    """
    also and are context earlier found from here i is known memories memory my note notes previously recall
    recalled relevant remember remembered result results that the these this what
    """.split()  # noqa: SIM905
)


@masking(False)
def repeated_by(actor: Actor, scope_name: str, scope_id: int | None, text: str) -> list[Memory]:
    """The memories that make up the whole text, or none if it says anything more."""
    rest = fold(text)
    whole = rest.rstrip(".!。")
    quoted: dict[int, Memory] = {}
    quotes = [(quote, memory) for memory in _candidates(actor, scope_name, scope_id, text) for quote in _quotes(memory)]
    # Of memories that say the same, the latest is the one that is repeated.
    for quote, memory in sorted(quotes, key=lambda pair: (len(pair[0]), pair[1].occurred_at, pair[1].pk), reverse=True):
        if quote == whole and _differs_after_all(text, memory):
            continue
        if quote and quote in rest:
            rest, found = re.subn(re.escape(quote) + _ENDS, " \n ", rest)
            quoted |= {memory.pk: memory} if found else {}
    labels = " ".join(
        " ".join([each.speaker, each.title, each.type, each.role, *each.tags]) for each in quoted.values()
    )
    left = set(re.findall(r"\w+", _DECORATION.sub(" ", rest)))
    return [] if left - _FRAMING - set(re.findall(r"\w+", fold(labels))) else list(quoted.values())


def _forms(memory: Memory) -> set[str]:
    """As it is stored, and as recall gives it."""
    stored = memory.content
    with masking():
        return {stored, memory.content}


def _quotes(memory: Memory) -> set[str]:
    parts = _forms(memory)
    if digests.TAG in memory.tags:
        # A digest may have grown since it was recalled.
        parts = {digests.entry_text(line) for form in parts for line in form.splitlines()}
    return {fold(part).rstrip(".!。") for part in parts}


def _differs_after_all(text: str, memory: Memory) -> bool:
    """In an accent, or in a capital that counts."""
    said = wording(" ".join(text.split()))
    return digests.TAG not in memory.tags and all(said != wording(" ".join(form.split())) for form in _forms(memory))


def _candidates(actor: Actor, scope_name: str, scope_id: int | None, text: str) -> Sequence[Memory]:
    here = [scope_id] if scope_id else []
    # Recall reads several scopes, and its results may be written back to any one.
    scopes = {*here, *actor.scopes().filter(parent=None).values_list("pk", flat=True)}
    rows = fetch(
        """
        SELECT p.memory_id
        FROM unnest(%(terms)s::text[]) t (term), unnest(%(scopes)s::bigint[]) s (id), LATERAL (
            SELECT memory_id, count, length FROM memories_posting
            WHERE team_id = %(team)s AND term = t.term AND scope_id = s.id ORDER BY memory_id DESC LIMIT %(each)s
        ) p
        GROUP BY p.memory_id ORDER BY sum(p.count)::float / greatest(max(p.length), 1) DESC LIMIT %(most)s
        """,
        {
            "terms": list(count_terms(text))[:MOST_TERMS],
            "scopes": list(scopes),
            "team": actor.team.pk,
            "each": POSTINGS_PER_TERM,
            "most": CANDIDATES,
        },
    )
    found = Memory.objects.filter(pk__in=[id for (id,) in rows]).alias(chars=Length("content"))
    found = found.filter(Q(chars__lte=2 * len(text)) | Q(tags__contains=[digests.TAG]))
    if scope_name != actor.principal.handle:
        # Others read this scope, to whom the text is news, unless it has plainly come out of a recall.
        found = found.filter(Q(scope__in=here) | Q(usage__last_recalled_at__isnull=False))
    return list(found.select_related("usage").defer("terms", "metadata"))
