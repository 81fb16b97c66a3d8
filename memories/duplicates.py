"""Deduplication: when a write is one that we already have."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

import regex
from django.db.models import Q

from core.errors import Conflict
from core.text import normalized
from language.quotes import without_quotes
from memories.models import LIVE_STATES, Memory

# Long enough for an agent that repeats itself within one sitting, short enough that a daily event is kept daily.
SAME_WITHIN = timedelta(hours=4)
# How many of the latest memories are searched for another value of what is being repeated.
MOST_BETWEEN = 2_000

_FINAL_STOP = regex.compile(r"(?<![.!])[.!。।]\Z")
_INNER_SPACES = regex.compile(r"(?<=\S)[^\S\n]+|\r")
# In a unit, a path, a name from code or a single letter, case carries meaning: "5 mW", "/data/A", "blood group a".
_PLAIN_WORD = regex.compile(
    r"\A\p{Lu}(?=\p{Ll}| )|(?<=\D\s)\p{Lu}(?:\p{Ll}++|\p{Lu}++)(?=[.,:;!?]?(?:\s|\Z))|\bI(?=[ '])"
)


class DuplicateIndex:
    """The stored memories that some new ones might repeat. `add` lets the items of a batch repeat each other too."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self._by_external_id: dict[tuple[str, str], Memory] = {}
        self._by_fingerprint: dict[tuple[str, str], list[Memory]] = defaultdict(list)
        self._to_come = Counter((memory.scope.name, memory.fingerprint) for memory in memories)
        # By scope, what was said around that time, in the order of arrival.
        self._said: dict[str, list[Memory]] = defaultdict(list)
        scopes = {memory.scope.pk: memory.scope for memory in memories if memory.scope.pk}
        alike = Q()
        if external_ids := {memory.external_id for memory in memories if memory.external_id}:
            alike |= Q(external_id__in=external_ids) & ~Q(external_id="")
        if loose := [memory for memory in memories if _is_loose(memory)]:
            times = [memory.occurred_at for memory in loose]
            alike |= Q(
                fingerprint__in={memory.fingerprint for memory in loose},
                occurred_at__range=(min(times) - SAME_WITHIN, max(times) + SAME_WITHIN),
                state__in=LIVE_STATES,
            )
        if scopes and alike:
            for stored in Memory.objects.filter(alike, scope__in=list(scopes)).defer("terms").order_by("pk"):
                stored.scope = scopes[stored.scope_id]
                self._index(stored)
        if repeated := [each for alike in self._by_fingerprint.values() for each in alike]:
            times = [memory.occurred_at for memory in (*repeated, *loose)]
            for other in _said_between({each.scope_id for each in repeated}, min(times), max(times)):
                self._said[scopes[other.scope_id].name].append(other)

    def add(self, memory: Memory) -> None:
        self._index(memory)
        self._said[memory.scope.name].append(memory)

    def _index(self, memory: Memory) -> None:
        if memory.external_id:
            self._by_external_id[memory.scope.name, memory.external_id] = memory
        elif _is_loose(memory):
            self._by_fingerprint[memory.scope.name, memory.fingerprint].append(memory)

    def of(self, memory: Memory) -> Memory | None:
        """Raises Conflict where an external id comes again with other content."""
        self._to_come[memory.scope.name, memory.fingerprint] -= 1
        if _is_loose(memory):
            alike = self._by_fingerprint[memory.scope.name, memory.fingerprint]
            near = (other for other in alike if abs(other.occurred_at - memory.occurred_at) <= SAME_WITHIN)
            return next((other for other in near if not self._has_changed(other, memory)), None)
        original = self._by_external_id.get((memory.scope.name, memory.external_id))
        if original and without_quotes(original.content) != memory.content:
            raise external_id_taken(original)
        return original

    def _has_changed(self, original: Memory, repeat: Memory) -> bool:
        """After 4 and 5, another 4 is news. Of a batch that is sent again, though, 5 is still to come."""
        name, said = repeat.scope.name, self._said[repeat.scope.name]
        place = next((place for place, each in enumerate(said) if each == original), -1)
        first, last = sorted([(original.occurred_at, place), (repeat.occurred_at, len(said))])
        return _gives_other_value(
            repeat,
            (
                other
                for place, other in enumerate(said)
                if first < (other.occurred_at, place) < last
                and not (other.pk and self._to_come[name, other.fingerprint])
            ),
        )


def changed_between(original: Memory, until: datetime, scope_ids: Collection[int] = ()) -> datetime | None:
    """When the last memory was stored that follows `original` and may give another value of what it says."""
    said = _said_between({original.scope_id, *scope_ids}, original.occurred_at, until)
    later = (other for other in said[::-1] if (other.occurred_at, other.pk) > (original.occurred_at, original.pk))
    return next((other.created_at for other in later if _gives_other_value(original, [other])), None)


def wording(text: str) -> str:
    """Equal for texts that differ only in spacing, a final full stop and the capitals of plain words."""
    return _PLAIN_WORD.sub(lambda word: word[0].lower(), _tidied(text))


def same_wording(one: str, other: str) -> bool:
    """As `wording`, but capitals after the first count ("ihr Geld", "Ihr Geld") unless one text does without any."""
    if wording(one) != wording(other):
        return False
    one, other = _tidied(one), _tidied(other)
    return one[1:] == other[1:] or (one[:1] != other[:1] and (one.islower() or other.islower()))


def _tidied(text: str) -> str:
    spaced = _INNER_SPACES.sub(lambda gap: "" if gap[0] == "\r" else " ", normalized("NFC", text).strip())
    return _FINAL_STOP.sub("", spaced).replace("’", "'").rstrip()


def _said_between(scope_ids: Collection[int], since: datetime, until: datetime) -> list[Memory]:
    rows = Memory.objects.live().filter(scope__in=scope_ids, occurred_at__range=(since, until))
    rows = rows.only("scope", "speaker", "role", "terms", "fingerprint", "occurred_at", "created_at")
    return sorted(rows.order_by("-occurred_at", "-pk")[:MOST_BETWEEN], key=lambda memory: memory.pk)


def _gives_other_value(memory: Memory, others: Iterable[Memory]) -> bool:
    """In doubt it does: whatever else the same person has said, or else any text that shares half its terms."""
    for other in others:
        if other.fingerprint == memory.fingerprint:
            continue
        if (memory.speaker or memory.role == Memory.Role.USER) and (other.speaker, other.role) == (
            memory.speaker,
            memory.role,
        ):
            return True
        if 2 * len(memory.terms.keys() & other.terms.keys()) >= max(min(len(memory.terms), len(other.terms)), 1):
            return True
    return False


def external_id_taken(holder: Memory) -> Conflict:
    whose = f"Memory {holder.uid}" if holder.pk else "An earlier item of this batch"
    why = f"{whose} has this external_id and other content. Edit that one, or use another external_id."
    return Conflict(f"external_id: {why}", code="external_id_taken", fields={"external_id": [why]}, place="external_id")


def _is_loose(memory: Memory) -> bool:
    """Within a session, saying the same thing twice is two turns."""
    return not memory.external_id and not memory.session
