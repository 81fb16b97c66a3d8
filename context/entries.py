"""Context entries: each kind of record as an entry of the context."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo

from context.layout import Entry
from facts.models import Fact
from language.quotes import without_quotes
from language.secrets import mask
from memories.attention.kinds import template
from memories.models import Memory, Reflection, Slot
from procedures.models import Procedure
from procedures.versions import latest


def of_fact(fact: Fact) -> Entry:
    slot = fact.slot
    if slot.object:
        text = f"{slot.entity.name} {slot.key.replace('_', ' ')} {slot.object.name}"
        return Entry("relation", str(fact.uid), fact.scope.name, "", text)
    return Entry("fact", str(fact.uid), fact.scope.name, "", f"{slot.entity.name}, {slot.key}: {fact.value}")


def of_slot(slot: Slot) -> Entry:
    return Entry("slot", str(slot.uid), slot.scope.name, f"{slot.kind}:", without_quotes(slot.content))


def of_turn(memory: Memory) -> Entry:
    # Saying "yes" twice is two turns.
    return Entry("turn", str(memory.uid), memory.scope.name, _who(memory), _text(memory), gist=str(memory.uid))


def of_memories(memories: Sequence[Memory], zone: tzinfo, query: str) -> list[Entry]:
    """Of those that differ only in numbers, the latest is marked and comes first: a date cannot tell."""
    kinds = [(memory.scope_id, memory.speaker, *template(_text(memory))) for memory in memories]
    alike = defaultdict(list)
    for kind, memory in sorted(zip(kinds, memories, strict=True), key=lambda pair: (pair[1].occurred_at, pair[1].pk)):
        alike[kind].append(memory)
    notes = {
        memory.pk: ", said last" if _text(memory) == _text(group[-1]) else ", said earlier"
        for group in alike.values()
        if len(set(map(_text, group))) > 1
        for memory in group
    }
    # A query with a number may ask for just one of them.
    if not any(map(str.isdigit, query)):
        memories = [alike[kind].pop() for kind in kinds]
    return [_of_memory(memory, zone, notes.get(memory.pk, "")) for memory in memories]


def _of_memory(memory: Memory, zone: tzinfo, note: str) -> Entry:
    day = memory.occurred_at.astimezone(zone).date().isoformat() + note
    text = _text(memory)
    return Entry(
        "memory", str(memory.uid), memory.scope.name, f"({day}) {_who(memory)}", text, f"{memory.speaker} {text}"
    )


def of_procedure(procedure: Procedure) -> Entry:
    version = latest(procedure)
    steps = " ".join(f"{number}. {mask(step.text)}" for number, step in enumerate(version.steps, 1))
    lead = f"{procedure.slug} v{version.number},"
    return Entry("procedure", str(procedure.uid), procedure.scope.name, lead, f"{mask(version.title)}: {steps}")


def of_reflection(reflection: Reflection) -> Entry:
    return Entry("reflection", str(reflection.uid), reflection.scope.name, "", reflection.text)


def _who(memory: Memory) -> str:
    return f"{who}:" if (who := memory.speaker or memory.role) else ""


def _text(memory: Memory) -> str:
    return f"{memory.title}: {memory.content}" if memory.title else memory.content
