"""The keyword index, and what else recall knows of a memory without reading it, kept in step with the memories."""

from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

import regex

from core.database import execute
from core.text import digest
from language import secrets
from language.inflection import find_forms
from language.masking import masked_fields, masking, read_as_plain, secrets_in
from language.periods import Period, find_periods, mentions_time
from language.quotes import holds_quotes
from language.terms import count_terms
from memories.models import Memory

# Raise it when text is read into other terms or dates, and `memories.reindex` reads the stored memories again.
VERSION = 1
# The fields that `analyse` reads, and those that it sets.
ANALYSED_FROM = frozenset({"content", "title", "tags", "speaker", "type", "occurred_at", "source", "metadata"})
ANALYSED_INTO = (
    *("fingerprint", "terms", "length", "index_version", "secret_kinds", "secrets_version", "secrets_dismissed"),
    *("is_question", "is_specific", "mentions_time", "about_from", "about_until"),
)

# A long text is no single remark, and looking for dates in all of it would be slow.
REMARK_CHARS = 2_000
# "Before 2020" and "since May" say little about when.
LONGEST_PERIOD = timedelta(days=370)
_ENDS_IN_QUESTION = regex.compile(r"[?？؟][^\w]{0,8}\Z")
# A capital inside a sentence. After its first word or a comma, that is mostly somebody being addressed: "Thanks Ana".
_NAME_OR_NUMBER = regex.compile(r"""(?<=\b\p{Ll}{1,30} ["'“‘]?)\p{Lu}\p{L}|\d""")


def analyse(memory: Memory, zone: ZoneInfo) -> None:
    identify(memory)
    read_words(memory, zone)


@masking(False)
def identify(memory: Memory) -> None:
    """The part of `analyse` that embedding waits for."""
    # Of the text as stored, since two that differ only in their secret are not the same.
    memory.fingerprint = digest(memory.type, memory.speaker, memory.content)[:32]
    memory.secret_kinds, memory.secrets_version = sorted(set(secrets_in(memory).values())), secrets.VERSION
    if not (memory.secret_kinds or holds_quotes(memory.content)):
        read_as_plain(memory)


@masking()
def read_words(memory: Memory, zone: ZoneInfo) -> None:
    terms = count_terms("\n".join([memory.speaker, memory.title, memory.content, *memory.tags]))
    forms = find_forms(prose_of(memory))
    memory.terms, memory.length = dict(terms | forms.counts), max(terms.total() - forms.stop_words, 0)
    memory.index_version = VERSION
    remark = memory.content[:REMARK_CHARS]
    memory.is_question = bool(_ENDS_IN_QUESTION.search(memory.content[-20:].rstrip()))
    memory.is_specific = bool(_NAME_OR_NUMBER.search(remark))
    memory.mentions_time = mentions_time(remark)
    about = _narrowest(find_periods(remark, memory.occurred_at, zone)) if memory.mentions_time else None
    memory.about_from, memory.about_until = (about.start, about.end) if about else (None, None)


def prose_of(memory: Memory) -> str:
    return "\n".join([memory.title, memory.content, *memory.tags])


def _narrowest(periods: Iterable[Period]) -> Period | None:
    bounded = (each for each in periods if each.end - each.start < LONGEST_PERIOD)
    return min(bounded, key=lambda each: each.end - each.start, default=None)


def save_reindexed(memory: Memory, columns: Collection[str]) -> None:
    """Save these columns of a memory whose words, time or scope have changed. Its vectors are the caller's concern."""
    remove_postings([memory.pk])
    if any(field.name in columns for field in masked_fields(Memory)):
        memory.secrets_dismissed = False
    analyse(memory, memory.team.zone)
    memory.save(update_fields=[*columns, *ANALYSED_INTO])
    add_postings([memory.pk])


def add_postings(memory_ids: Sequence[int]) -> None:
    """Index those of the memories that are live, as their rows stand now."""
    execute(
        """
        INSERT INTO memories_posting (team_id, term, scope_id, memory_id, count, length)
        SELECT m.team_id, t.key, m.scope_id, m.id, t.value::int, m.length
        FROM memories_memory m, jsonb_each_text(m.terms) t
        WHERE m.id = ANY(%s::bigint[]) AND m.state IN ('active', 'archived')
        ON CONFLICT DO NOTHING
        """,
        [list(memory_ids)],
    )


def remove_postings(memory_ids: Sequence[int]) -> None:
    """Call this before a row's terms or scope change, or it is deleted: the postings are found by them."""
    execute(
        """
        DELETE FROM memories_posting WHERE ctid = ANY(ARRAY(
            SELECT (SELECT p.ctid FROM memories_posting p
                    WHERE (p.team_id, p.term, p.scope_id, p.memory_id) = (m.team_id, t.term, m.scope_id, m.id))
            FROM memories_memory m, jsonb_object_keys(m.terms) t (term)
            WHERE m.id = ANY(%s::bigint[])
        ))
        """,
        [list(memory_ids)],
    )
