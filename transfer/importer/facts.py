"""The import of facts and relations, a batch in a few statements."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from accounts.models import Scope
from core import limits
from facts.assertions import assert_together
from facts.models import Assertion
from facts.names import key_digest, name_digest, value_digest
from facts.serializers import NewFactSerializer
from facts.slots import SlotKey, find_entities, find_slots, independent_groups
from facts.statements import Statement
from transfer.importer import episodes
from transfer.importer.run import Run, Staged, sign
from transfer.importer.validation import RecordValidator
from web.fields import Text


class ImportedRelationSerializer(NewFactSerializer):
    value = Text(limits.NAME_CHARS)  # type: ignore[assignment]


@dataclass(frozen=True)
class Entry:
    place: str
    statement: Statement
    source_key: str
    # The same for a repeat within the import.
    identity: str


class FactWriter:
    def __init__(self, run: Run) -> None:
        self.run, self.report = run, run.report
        self.facts, self.relations = (
            RecordValidator(run, form, vital=["valid_from", "valid_to"])
            for form in (NewFactSerializer, ImportedRelationSerializer)
        )

    def prepare(self, scope: Scope, record: Staged) -> Entry | None:
        """All that needs no lock. None for a record that is not valid."""
        said = record["statement"]
        fields = (self.relations if said["is_relation"] else self.facts).check(record["place"], said)
        if fields is None:
            return None
        statement = Statement(**fields, **{name: said[name] for name in ("is_relation", "ends", "doubtful")})
        what = name_digest(statement.value) if statement.is_relation else value_digest(statement.value)
        when = [moment and moment.timestamp() for moment in (statement.valid_from, statement.valid_to)]
        topic = name_digest(statement.entity), key_digest(statement.key), what
        identity = sign("fact", scope.name, *topic, statement.is_relation, statement.ends, *when)
        return Entry(record["place"], statement, record["source_key"], identity)

    def write(self, scope: Scope, entries: Sequence[Entry]) -> None:
        """Unless it is a dry run, the scope is saved and locked."""
        repeats, sighted = set(self.run.sighted(entry.identity for entry in entries)), {}
        for group in independent_groups(scope, [entry.statement for entry in entries]):
            new = []
            for entry, said in zip(entries[group], _said_before(scope, entries[group]), strict=True):
                if said is None:
                    self.report.problem(entry.place, "Not imported: a relation must link two different entities.")
                    continue
                if entry.identity in repeats or any(_covers(each, entry.statement) for each in said):
                    self.report.already_there()
                else:
                    self.report.imported("relations" if entry.statement.is_relation else "facts", scope.name)
                    new.append(entry)
                repeats.add(entry.identity)
                sighted[entry.identity] = True
            if new and not self.run.dry_run:
                self._assert(scope, new)
        self.run.sight(sighted)

    def _assert(self, scope: Scope, entries: Sequence[Entry]) -> None:
        keys = {entry.source_key for entry in entries if entry.source_key}
        sources = episodes.find(self.run, scope, list(keys)) if keys else {}
        if keys - sources.keys():
            self.report.note("Some facts have no source: the memory that they name is missing or in another scope.")
        said = [(entry.statement, sources.get(entry.source_key)) for entry in entries]
        assert_together(scope, self.run.actor.principal, said)


def _said_before(scope: Scope, entries: Sequence[Entry]) -> list[list[Assertion] | None]:
    """For each, the assertions of its value. None for a relation of an entity to itself.

    They are in any status, so that an import does not bring back what was retracted.
    """
    statements = [entry.statement for entry in entries]
    names = [each.entity for each in statements] + [each.value for each in statements if each.is_relation]
    ids = {digest: entity.pk for digest, entity in find_entities(scope, names).items()}
    keys: list[SlotKey | None] = []
    for each in statements:
        subject, other = name_digest(each.entity), name_digest(each.value) if each.is_relation else ""
        is_loop = ids.get(subject, subject) == ids.get(other, other)
        keys.append(
            None if is_loop else (ids.get(subject, -1), key_digest(each.key), ids.get(other, -1) if other else 0)
        )
    slots = {key: slot.pk for key, slot in find_slots(key for key in keys if key and -1 not in key).items()}
    values = [value_digest("" if each.is_relation else each.value) for each in statements]
    said: dict[tuple[int | None, str], list[Assertion]] = defaultdict(list)
    for assertion in Assertion.objects.filter(slot__in=slots.values(), value_digest__in=values).defer("value"):
        said[assertion.slot_id, assertion.value_digest].append(assertion)
    return [said[slots.get(key), value] if key else None for key, value in zip(keys, values, strict=True)]


def _covers(said: Assertion, statement: Statement) -> bool:
    start, end = statement.valid_from, statement.valid_to
    if end and (statement.ends or start is None or end <= start):
        return said.valid_to == end or (said.ends and said.valid_from == end)
    # A later export may know the end of what an earlier one left open.
    return said.ends == statement.ends and start in (None, said.valid_from) and end in (None, said.valid_to)
