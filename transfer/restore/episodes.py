"""The restore of memories and what hangs on them. Each function takes one checked line, and says whether it added
anything.
"""

from django.utils import timezone

from accounts.access import Actor
from core.errors import Forbidden, Invalid
from core.text import digest
from memories import consolidation, keyword_index
from memories.models import Association, AssociationSource, ClearedTurns, KeptCopy, Link, Memory, Reflection, Usage
from memories.vectors import Embedded, save_vectors
from memories.working_memory.buffer import own_slots
from memories.working_memory.slots import CAPACITY
from transfer.exporter import format as spec
from transfer.exporter.selection import Fields
from transfer.restore.destination import Destination


def memory(to: Destination, fields: Fields) -> bool:
    namesakes = Memory.objects.filter(scope=to.scope(fields["scope"]), external_id=fields["external_id"])
    if fields["external_id"] and (holder := namesakes.first()):
        to.remarks.append(f"It was imported without its external_id, which memory {holder.uid} has.")
        fields = fields | {"external_id": ""}
    memories(to, [fields])
    return True


def memories(to: Destination, lines: list[Fields]) -> None:
    """Many at once. An id or external id that is taken raises IntegrityError."""
    rows = [to.new(spec.MEMORY, fields, to.scope(fields["scope"]).pk) for fields in lines]
    for row in rows:
        keyword_index.analyse(row, to.actor.team.zone)
    Memory.objects.bulk_create(rows)
    pairs = list(zip(rows, lines, strict=True))
    Usage.objects.bulk_create(
        Usage(
            memory=row,
            team=to.team,
            count=max(fields["use_count"], len(fields["recent_uses"])),
            recent=sorted(fields["recent_uses"], reverse=True),
            recall_count=fields["recall_count"],
            last_recalled_at=fields["last_recalled_at"],
            check_at=timezone.now() if row.state == Memory.State.ACTIVE else None,
        )
        for row, fields in pairs
    )
    keyword_index.add_postings([row.pk for row in rows])
    consolidation.mark([row.pk for row, fields in pairs if not fields["consolidated"]])
    save_vectors(rows, Embedded(), queue=False)


def link(to: Destination, fields: Fields) -> bool:
    source, target = to.seen(Memory, fields["from"], "from"), to.seen(Memory, fields["to"], "to")
    to.require_own(source)
    if source == target:
        raise Invalid("A memory cannot be linked to itself.")
    if fields["kind"] != Link.Kind.CITES and not to.may_write(target):
        raise Forbidden("It would replace a memory that you may not write.")
    if fields["kind"] == Link.Kind.SUPERSEDES and source.is_live and target.is_live:
        raise Invalid(f"Memory {target.uid} is live here, so its newer version was imported beside it.")
    Link.objects.create(team=to.team, source=source, target=target, kind=fields["kind"])
    return True


def summary(to: Destination, fields: Fields) -> bool:
    merged = to.seen(Memory, fields["memory"], "memory")
    to.require_own(merged)
    ids = _memory_ids(to, fields["members"])
    to.new(
        spec.SUMMARY,
        fields,
        merged.scope_id,
        memory=merged,
        # No memory has the id 0, so sleep rewrites the summary without a member that is missing.
        member_ids=[ids.get(member["memory"], 0) for member in fields["members"]],
        revisions=[member["revision"] for member in fields["members"]],
    ).save(force_insert=True)
    return True


def kept_copy(to: Destination, fields: Fields) -> bool:
    copy = to.seen(Memory, fields["memory"], "memory")
    if not to.may_write(copy):
        raise Forbidden("It would mark a memory that you may not write.")
    return KeptCopy.objects.get_or_create(memory=copy, defaults={"team": to.team, "revision": fields["revision"]})[1]


def update(to: Destination, fields: Fields) -> bool:
    earlier, later = to.seen(Memory, fields["earlier"], "earlier"), to.seen(Memory, fields["later"], "later")
    if not to.may_write(earlier) or not to.may_write(later):
        raise Forbidden("It would link a memory that you may not write.")
    if earlier == later:
        raise Invalid("A memory cannot change itself.")
    to.new(spec.UPDATE, fields, earlier.scope_id, earlier=earlier, later=later).save()
    return True


def lexicon_link(to: Destination, fields: Fields) -> bool:
    pair_key = digest(*sorted([fields["term_key"], fields["related_key"]]))[:32]
    row = to.new(spec.LEXICON_LINK, fields, to.scope(fields["scope"]).pk, pair_key=pair_key)
    same = Association.objects.filter(scope=row.scope_id, pair_key=pair_key)
    same.filter(kind=Association.Kind.LEARNED).delete()
    if same.exists():
        return False
    row.save()
    ids = _memory_ids(to, fields["sources"])
    AssociationSource.objects.bulk_create(
        AssociationSource(team=to.team, association=row, memory_id=ids[each["memory"]], revision=each["revision"])
        for each in fields["sources"]
        if each["memory"] in ids
    )
    return True


def slot(to: Destination, fields: Fields) -> bool:
    row = to.new(spec.SLOT, fields, to.scope(fields["scope"]).pk, owner=to.owner(fields["owner"]))
    held = own_slots(Actor(row.owner)).filter(scope=row.scope_id, session=row.session)
    if held.filter(kind=row.kind, content=row.content).exists():
        return False
    if held.count() >= CAPACITY:
        raise Invalid(f"This working memory already holds {CAPACITY} slots.")
    row.save()
    return True


def cleared_turns(to: Destination, fields: Fields) -> bool:
    last = to.seen(Memory, fields["last_turn"], "last_turn")
    buffer = {"team": to.team, "scope_id": last.scope_id, "owner": to.owner(fields["owner"]), "session": last.session}
    return ClearedTurns.objects.get_or_create(**buffer, defaults={"up_to": last.pk})[1]


def settled_reflection(to: Destination, fields: Fields) -> bool:
    """It comes without its words, and only keeps the thought from being had again."""
    row = to.new(
        spec.SETTLED_REFLECTION, fields, to.scope(fields["scope"]).pk, state=Reflection.State.RETIRED, usefulness=0
    )
    if Reflection.objects.filter(scope=row.scope_id, key=row.key).exists():
        return False
    row.save()
    return True


def _memory_ids(to: Destination, citations: list[Fields]) -> dict[object, int]:
    uids = [each["memory"] for each in citations if each["memory"]]
    return dict(Memory.objects.visible_to(to.actor).filter(uid__in=uids).values_list("uid", "pk"))
