"""Reading a profile: the sentences that sleep chose, and the facts that somebody vouched for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from accounts.access import Actor
from context.models import ProfileEntry
from context.profile.people import UNNAMED, Person, are_one, person_key, users_in, users_of_session
from context.profile.selection import Sentence, is_repeat, select
from core.database import look_up
from language.masking import masked
from memories.updates.links import successors

Kind = ProfileEntry.Kind

# As many facts as a person may have in a profile: the pinned, the permanent, then the newest.
MOST_FACTS = 30
# A fact's kind goes by the words of its key and category.
_KIND_OF_FACT = {
    Kind.HEALTH: r"health|medic\w*|allerg\w*|diet\w*|intoleran\w*|conditions?|diagnos\w*|disabilit\w*|blood",
    Kind.INSTRUCTION: r"instructions?|rules?|tone|style|format|always|never|repl(?:y|ies)|answers?|responses?",
    Kind.PEOPLE: r"family|partner|spouse|married|wife|husband|mother|father|parents?|child(?:ren)?|kids?|sons?"
    r"|daughters?|sisters?|brothers?|friends?|manager|boss|pets?|dogs?|cats?",
    Kind.PREFERENCE: r"prefer\w*|favou?rite|(?:dis)?likes?|loves?|hates?|hobb(?:y|ies)",
}

_SENTENCES = """
    SELECT e.uid, e.kind, e.text, e.as_of, e.weight, e.pinned, e.corrected, e.removed, e.speaker, e.start, e."end",
        m.id, m.uid, s.id, s.name, s.parent_id IS NOT NULL, CASE WHEN m.state = 'superseded' THEN m.updated_at END
    FROM context_profileentry e JOIN accounts_scope s ON s.id = e.scope_id
    JOIN LATERAL (
        SELECT id, uid, state, revision, scope_id, updated_at FROM memories_memory WHERE id = e.source_id OFFSET 0
    ) m ON m.revision = e.revision AND m.scope_id = e.scope_id
        AND (m.state IN ('active', 'archived') OR (m.state = 'superseded' AND e.removed))
    WHERE e.team_id = %(team)s AND e.scope_id = ANY(%(scopes)s::int[]) AND e.person = %(person)s
"""
_FACTS = """
    SELECT f.uid, slot.key, f.category, f.value, object.name, f.valid_from, f.permanent, e.pinned, e.removed, n.text,
        ARRAY(
            SELECT m.uid FROM facts_assertion a JOIN memories_memory m ON m.id = a.source_id
            WHERE a.id = ANY(f.assertion_ids) ORDER BY a.valid_from DESC LIMIT 5
        ), s.id, s.name, s.parent_id IS NOT NULL
    FROM facts_name n JOIN accounts_scope s ON s.id = n.scope_id
    JOIN facts_slot slot ON slot.entity_id = n.entity_id JOIN facts_fact f ON f.slot_id = slot.id
    LEFT JOIN facts_entity object ON object.id = slot.object_id
    LEFT JOIN context_profileentry e ON e.fact_uid = f.uid AND e.scope_id = f.scope_id
    WHERE n.team_id = %(team)s AND n.digest = %(person)s AND n.scope_id = ANY(%(scopes)s::int[])
        AND f.known_to IS NULL AND f.valid_from <= %(now)s AND (f.valid_to IS NULL OR f.valid_to > %(now)s)
        AND (f.permanent OR EXISTS (
            SELECT FROM facts_assertion a
            WHERE a.id = ANY(f.assertion_ids) AND (a.origin = 'direct' OR a.status = 'accepted')
        ))
    ORDER BY e.pinned IS NOT TRUE, NOT f.permanent, f.valid_from DESC, f.id
"""


@dataclass(frozen=True)
class Entry:
    """A sentence, which lies at `start:end` in the masked content of `memory_id`, or a fact, whose id it has."""

    id: UUID
    kind: str
    text: str
    as_of: datetime
    scope: str
    sources: list[UUID]
    person: Person
    weight: float
    pinned: bool = False
    corrected: bool = False
    removed: bool = False
    memory_id: int | None = None
    start: int = 0
    end: int = 0

    @property
    def is_fact(self) -> bool:
        return self.memory_id is None


@dataclass(frozen=True)
class Profile:
    # "user" for one who has no name. None where it is not clear who is meant.
    speaker: str | None = None
    entries: list[Entry] = field(default_factory=list)
    removed: list[Entry] = field(default_factory=list)


def read_profile(
    actor: Actor,
    scope_ids: Sequence[int],
    *,
    speaker: str | None = None,
    session: str | None = None,
    now: datetime | None = None,
) -> Profile:
    """Of `speaker`, else of the session's user, else of the only user. The actor may read `scope_ids`."""
    speaker = (speaker or "").strip()
    meant = users_of_session(scope_ids, session) if session else []
    if speaker:
        meant = [person for person in meant if person.key == person_key(speaker)]
    elif not meant:
        meant = users_in(scope_ids)
    if meant and not are_one(meant):
        return Profile()
    speaker = speaker or (meant[0].speaker if meant else "")

    found = entries_of(actor, scope_ids, speaker, now)
    found = [entry for entry in found if all(map(entry.person.is_same, meant))]
    if not are_one({entry.person for entry in found}):
        # Namesakes: only the scope in which they spoke tells which is meant.
        at_home = [entry for entry in found if entry.person.scope_id in {person.scope_id for person in meant}]
        if not at_home and (found or not (speaker or meant)):
            return Profile()
        found = at_home
    name = found[0].person.speaker if found else speaker
    return Profile(name or UNNAMED, in_force(found, now), [entry for entry in found if entry.removed])


def entries_of(
    actor: Actor, scope_ids: Sequence[int], speaker: str, now: datetime | None = None, *, everything: bool = False
) -> list[Entry]:
    """In order, of all who go by this name, and with those that were removed. `everything` adds what is not shown."""
    params = {"team": actor.principal.team_id, "scopes": list(scope_ids), "person": person_key(speaker)}
    sentences, replaced = _sentences(params)
    facts = _facts({**params, "now": now or timezone.now()})
    if not everything:
        sentences = _without_overruled(sentences, replaced)
        facts = [fact for fact in facts if fact.removed] + [fact for fact in facts if not fact.removed][:MOST_FACTS]
    return sorted([*sentences, *facts], key=_place)


def _without_overruled(sentences: list[Entry], replaced: dict[tuple[str, str], datetime]) -> list[Entry]:
    """What a person removed or corrected does not return from another turn that said the same, nor in part."""
    edited = [entry for entry in sentences if entry.pinned or entry.corrected or entry.removed]
    if not edited and not replaced:
        return sentences
    removed = {_wording(entry) for entry in edited if entry.removed}

    def is_overruled(entry: Entry) -> bool:
        wording = _wording(entry)
        if wording in removed or (wording in replaced and entry.as_of <= replaced[wording]):
            return True
        return any(e.memory_id == entry.memory_id and e.start < entry.end and entry.start < e.end for e in edited)

    return [entry for entry in sentences if entry in edited or not is_overruled(entry)]


def _wording(entry: Entry) -> tuple[str, str]:
    return entry.scope, " ".join(re.findall(r"\w+", entry.text.casefold()))


def in_force(entries: Sequence[Entry], now: datetime | None = None) -> list[Entry]:
    """Of one person's entries: the sentences that `selection` chooses, and the facts that those do not say already."""
    kept: list[Sentence] = []
    removed: list[Sentence] = []
    for e in entries:
        if e.memory_id is not None:
            sentence = Sentence(e.id, e.kind, e.text, e.as_of, e.weight, e.memory_id, (e.start, e.end), e.pinned)
            (removed if e.removed else kept).append(sentence)
    changes = successors({each.memory_id for each in kept}, now or timezone.now())
    weights = {each.key: each.weight for each in select(kept, removed, changes)}
    chosen = [replace(entry, weight=weights[entry.id]) for entry in entries if entry.id in weights]

    def is_said(fact: Entry) -> bool:
        value = fact.text.partition(": ")[2].casefold()
        if value and any(e.sources[0] in fact.sources and value in e.text.casefold() for e in chosen):
            return True
        # An imported relation cites no memory, and may still repeat one.
        wording = Sentence(fact.id, fact.kind, fact.text, fact.as_of, fact.weight, 0, (0, 0))
        return any(is_repeat(wording, each) for each in kept if each.key in weights)

    facts = [e for e in entries if e.is_fact and not e.removed and (e.pinned or not is_said(e))]
    return sorted([*chosen, *facts], key=_place)


def _place(entry: Entry) -> tuple[object, ...]:
    return not entry.pinned, Kind.values.index(entry.kind), -entry.weight, -entry.as_of.timestamp(), entry.start


def _sentences(params: dict[str, object]) -> tuple[list[Entry], dict[tuple[str, str], datetime]]:
    """Those of live memories, and when each wording that is no longer wanted was superseded."""
    found, replaced = [], {}
    for row in look_up(_SENTENCES, params):
        uid, kind, text, as_of, weight, pinned, corrected, removed, speaker, start, end, pk, source = row[:13]
        scope_id, scope, in_sub_scope, superseded_at = row[13:]
        who = Person(speaker, scope_id, in_sub_scope)
        edits, span = (pinned, corrected, removed), (pk, start, end)
        entry = Entry(uid, kind, masked(text), as_of, scope, [source], who, weight, *edits, *span)
        if superseded_at:
            replaced[_wording(entry)] = superseded_at
        else:
            found.append(entry)
    return found, replaced


def _facts(params: dict[str, object]) -> list[Entry]:
    found = []
    for row in look_up(_FACTS, params):
        uid, key, category, value, target, as_of, permanent, pinned, removed, name, sources = row[:11]
        scope_id, scope, in_sub_scope = row[11:]
        words = key.replace("_", " ")
        text = f"{words} {masked(target)}" if target else f"{words}: {masked(value, key)}"
        who = Person(name, scope_id, in_sub_scope)
        # Somebody vouched for it, so it goes before the sentences of its kind.
        weight = float("inf") if permanent else 1e6
        kind = kind_of_fact(f"{words} {category}")
        found.append(Entry(uid, kind, text, as_of, scope, sources, who, weight, bool(pinned), removed=bool(removed)))
    return found


def kind_of_fact(words: str) -> str:
    fitting = (kind for kind, pattern in _KIND_OF_FACT.items() if re.search(rf"\b(?:{pattern})\b", words, re.I))
    return next(fitting, Kind.IDENTITY).value
