"""The restore of entities, assertions and facts. The timelines are rebuilt from the assertions once the
file is read.
"""

from django.db.models import Q
from django.utils import timezone

from accounts.models import Scope
from core.errors import Invalid
from facts.models import Assertion, Fact, Name, Slot
from facts.names import key_digest, name_digest, names_a_party, value_digest, value_name
from facts.search_index import names_changed
from facts.slots import ensure_entity
from memories.models import Memory
from transfer.exporter import format as spec
from transfer.exporter.selection import Fields
from transfer.restore.destination import Destination


def entity(to: Destination, fields: Fields) -> bool:
    """One whose name the scope knows already joins that entity."""
    scope = to.scope(fields["scope"])
    spellings = {name_digest(text): text for text in (*fields["aliases"], fields["name"])}
    known = {name.digest: name for name in Name.objects.filter(team=to.team, scope=scope, digest__in=spellings)}
    if namesake := known.get(name_digest(fields["name"])):
        row = namesake.entity
    else:
        row = to.new(spec.ENTITY, fields, scope.pk)
        row.save()
    added = Name.objects.bulk_create(
        Name(team=to.team, scope=scope, entity=row, text=text, digest=digest)
        for digest, text in spellings.items()
        if digest not in known
    )
    if namesake and added:
        names_changed(row)
    return bool(added)


def assertion(to: Destination, fields: Fields) -> bool:
    scope = to.scope(fields["scope"])
    source = to.seen(Memory, fields["memory"], "memory") if fields["memory"] else None
    if (source is None) != (fields["memory_revision"] is None):
        raise Invalid("Give both `memory` and `memory_revision`, or neither.")
    referent = to.seen(Memory, fields["referent"], "referent") if fields["referent"] else None
    for memory in filter(None, [source, referent]):
        to.require_own(memory)
    fields = fields | {"rules": fields["rules"] or 0}
    to.new(spec.ASSERTION, fields, scope.pk, source=source, referent=referent, **_placed(scope, fields)).save()
    return True


def fact(to: Destination, fields: Fields) -> bool:
    scope = to.scope(fields["scope"])
    row = to.new(spec.FACT, fields, scope.pk, **_placed(scope, fields))
    row.value_name = value_name(fields["value"] or "")
    if to.rows(Fact, row.uid).exclude(scope=scope).exists():
        return False
    ids = dict(to.rows(Assertion, *fields["assertions"]).filter(slot=row.slot).values_list("uid", "pk"))
    row.assertion_ids = [pk for uid in fields["assertions"] if (pk := ids.get(uid) or ids.get(to.stand_in(uid)))]
    if not row.assertion_ids:
        raise Invalid.field("assertions", "None of them was imported.")
    save_fact(row)
    return True


def save_fact(row: Fact) -> None:
    rivals = Fact.objects.known().filter(Q(valid_to=None) | Q(valid_to__gt=row.valid_from), slot=row.slot)
    if row.known_to is None and (rivals.filter(valid_from__lt=row.valid_to) if row.valid_to else rivals).exists():
        # Two timelines cannot stand in one slot, so this one becomes history, and both are rebuilt as one.
        row.known_to = timezone.now()
    row.save()


def _placed(scope: Scope, fields: Fields) -> Fields:
    if fields["valid_to"] and fields["valid_to"] <= fields["valid_from"]:
        raise Invalid.field("valid_to", "It must be after valid_from.")
    subject = ensure_entity(scope, fields["entity"])
    other = ensure_entity(scope, fields["object"]) if fields["object"] else None
    if names_a_party(fields["key"], fields["value"] or ""):
        ensure_entity(scope, fields["value"])
    slot, _ = Slot.objects.get_or_create(
        entity=subject,
        key_digest=key_digest(fields["key"]),
        object=other,
        defaults={"key": fields["key"], "team_id": scope.team_id, "scope_id": scope.pk},
    )
    return {"slot": slot, "value_digest": value_digest(fields["value"])}
