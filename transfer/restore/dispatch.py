"""Dispatch: whether the team has a line's record already, and which function writes it otherwise."""

from collections.abc import Callable

from memories.models import ClearedTurns, KeptCopy, Link, Memory, Summary, Update
from transfer.exporter import format as spec
from transfer.exporter.columns import Kind
from transfer.exporter.selection import Fields
from transfer.restore import episodes, facts, procedures, profiles
from transfer.restore.destination import Destination

WRITERS: dict[Kind, Callable[[Destination, Fields], bool]] = {
    spec.MEMORY: episodes.memory,
    spec.LINK: episodes.link,
    spec.SUMMARY: episodes.summary,
    spec.KEPT_COPY: episodes.kept_copy,
    spec.UPDATE: episodes.update,
    spec.ENTITY: facts.entity,
    spec.ASSERTION: facts.assertion,
    spec.FACT: facts.fact,
    spec.PROCEDURE: procedures.procedure,
    spec.VERSION: procedures.version,
    spec.RUN: procedures.run,
    spec.PROPOSAL: procedures.proposal,
    spec.LEXICON_LINK: episodes.lexicon_link,
    spec.SLOT: episodes.slot,
    spec.CLEARED_TURNS: episodes.cleared_turns,
    spec.SETTLED_REFLECTION: episodes.settled_reflection,
    spec.PROFILE_ENTRY: profiles.entry,
}


def is_present(to: Destination, kind: Kind, fields: Fields) -> bool:
    if kind is spec.LINK:
        source, target = to.rows(Memory, fields["from"]), to.rows(Memory, fields["to"])
        return Link.objects.filter(source__in=source, target__in=target, kind=fields["kind"]).exists()
    if kind is spec.SUMMARY:
        return Summary.objects.filter(memory__in=to.rows(Memory, fields["memory"])).exists()
    if kind is spec.KEPT_COPY:
        return KeptCopy.objects.filter(memory__in=to.rows(Memory, fields["memory"])).exists()
    if kind is spec.UPDATE:
        earlier, later = to.rows(Memory, fields["earlier"]), to.rows(Memory, fields["later"])
        return Update.objects.filter(earlier__in=earlier, later__in=later).exists()
    if kind is spec.CLEARED_TURNS:
        if (last := to.rows(Memory, fields["last_turn"]).first()) is None:
            return False
        marks = ClearedTurns.objects.filter(scope=last.scope_id, owner=to.owner(fields["owner"]), session=last.session)
        return not to.may_write(last) or marks.exists()
    rows = to.rows(kind.model, fields["id"])
    # A fact has one row for each time that the belief in it changed.
    return (rows.filter(known_from=fields["known_from"]) if kind is spec.FACT else rows).exists()
