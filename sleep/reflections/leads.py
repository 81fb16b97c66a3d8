"""Leads: each memory is read once for the sentences that the finders will want later. Call these with
the scope locked.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Scope
from memories.models import Lead, Memory, ReflectionProgress
from sleep.reflections import dates, goals, problems, sentences

SLICE_MEMORIES = 300
READ_CHARS = 4_000
MOST_OF_A_MEMORY = 10


def read_again(memory_ids: Sequence[int]) -> None:
    Lead.objects.filter(memory__in=memory_ids).delete()
    live = Memory.objects.live().filter(pk__in=memory_ids).only("team", "scope")
    Lead.objects.bulk_create(_lead(memory, Lead.Kind.UNREAD, (0, 0), timezone.now()) for memory in live)


def read_slice(scope: Scope) -> int:
    """How many memories it read. Writers of a scope take turns, so ids are committed in order and none is missed."""
    progress, _ = ReflectionProgress.objects.get_or_create(scope=scope, defaults={"team_id": scope.team_id})
    in_scope = Memory.objects.filter(team=scope.team_id, scope=scope)
    if ids := list(_first(in_scope.filter(pk__gt=progress.read_up_to), "pk")):
        progress.read_up_to = ids[-1]
        progress.save(update_fields=["read_up_to"])
    else:
        ids = list(_first(Lead.objects.filter(scope=scope, kind=Lead.Kind.UNREAD), "memory_id"))
    Lead.objects.filter(memory__in=ids).delete()
    memories = in_scope.live().filter(pk__in=ids).exclude(role=Memory.Role.ASSISTANT).defer("terms", "metadata")
    Lead.objects.bulk_create(lead for memory in memories for lead in list(_leads(scope, memory))[:MOST_OF_A_MEMORY])
    return len(ids)


def _first(rows: QuerySet[Memory] | QuerySet[Lead], column: str) -> Sequence[int]:
    return list(rows.order_by(column).values_list(column, flat=True)[:SLICE_MEMORIES])


def _leads(scope: Scope, memory: Memory) -> Iterator[Lead]:
    now, zone, said_at = timezone.now(), scope.team.zone, memory.occurred_at
    if said_at.year > now.year + 100 or said_at.year < 1900:
        return
    text = memory.content[:READ_CHARS]
    said = {span: text[slice(*span)] for span in sentences.spans(text)}
    if said_at > now - problems.WINDOW:
        failures = [span for span, sentence in said.items() if sentences.reports_failure(sentence)]
        if memory.type == Memory.Type.ANOMALY and not any(map(sentences.reports_outcome, said.values())):
            failures.append(next(iter(said), (0, sentences.LONGEST_SENTENCE)))
        if failures:
            yield _lead(memory, Lead.Kind.PROBLEM, failures[0], said_at)
    for span, sentence in said.items():
        may_name_day = memory.mentions_time or " days" in sentence
        if may_name_day and (occasion := dates.in_sentence(sentence, said_at, zone)):
            if day := occasion.next_from(now.astimezone(zone).date()):
                yield _lead(memory, Lead.Kind.DATE, span, dates.notice_begins(occasion, day, zone))
        elif memory.role != Memory.Role.TOOL and said_at > now - goals.GIVEN_UP_AFTER and sentences.aim_of(sentence):
            yield _lead(memory, Lead.Kind.GOAL, span, said_at + goals.QUIET_FOR)


def _lead(memory: Memory, kind: str, span: tuple[int, int], look_at: datetime) -> Lead:
    place = {"team_id": memory.team_id, "scope_id": memory.scope_id, "memory": memory}
    return Lead(**place, kind=kind, start=span[0], end=span[1], look_at=look_at)
