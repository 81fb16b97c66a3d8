"""What review has decided against, for recall, which asks through `memories.updates.verdicts`."""

from collections.abc import Collection

from django.utils import timezone

from core.database import look_up
from core.text import fold
from language.masking import masking
from language.sentences import spans
from memories.models import Memory
from memories.updates.verdicts import Verdict

# `f` is the value that holds now. A statement that agrees with it has lost to nothing, whatever was once decided.
_DECIDED_AGAINST = """
    SELECT a.source_id, a.status IN ('rejected', 'retracted'),
        coalesce((
            SELECT o.name FROM facts_slot s JOIN facts_entity o ON o.id = s.object_id WHERE s.id = a.slot_id
        ), a.value),
        coalesce(f.value, ''),
        ARRAY(
            SELECT DISTINCT source_id FROM facts_assertion WHERE id = ANY(f.assertion_ids) AND source_id <> a.source_id
        )
    FROM facts_assertion a LEFT JOIN LATERAL (
        SELECT value, value_digest, assertion_ids FROM facts_fact
        WHERE slot_id = a.slot_id AND known_to IS NULL AND tstzrange(valid_from, valid_to) @> %(now)s::timestamptz
        LIMIT 1
    ) f ON true
    WHERE a.source_id = ANY(%(ids)s::bigint[])
        AND a.source_revision = (SELECT revision FROM memories_memory WHERE id = a.source_id)
        AND (a.ends OR f.value_digest IS DISTINCT FROM a.value_digest)
        AND (a.status = 'rejected' OR NOT a.ends AND EXISTS (
            SELECT FROM facts_assertion b
            WHERE b.id = ANY(f.assertion_ids) AND b.status = 'accepted' AND b.decided_at >= a.recorded_at
        ))
"""


@masking()
def verdicts(memory_ids: Collection[int]) -> list[Verdict]:
    rows = look_up(_DECIDED_AGAINST, {"ids": list(memory_ids), "now": timezone.now()})
    memories = Memory.objects.only("title", "content").in_bulk({row[0] for row in rows})
    return [
        Verdict(memory_id, is_rejected, _sentence_with(value, memories[memory_id].content), choice, choice_ids)
        for memory_id, is_rejected, value, choice, choice_ids in rows
        if memory_id in memories
    ]


def _sentence_with(value: str, text: str) -> tuple[int, int]:
    holding = [(start, end) for start, end in spans(text) if fold(value) in fold(text[start:end])]
    return (holding[0][0], holding[-1][1]) if holding else (0, len(text))
