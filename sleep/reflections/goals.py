"""Quiet goals: an open goal that nothing has been heard of."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q

from memories.models import Lead, Reflection, Slot
from memories.reflections import ReflectionDraft
from sleep.reflections import sentences
from sleep.reflections.context import MOST_DUE, ReflectionContext, quoted

QUIET_FOR = timedelta(days=14)
# What is in working memory is meant to be in hand.
SLOT_QUIET_FOR = timedelta(days=7)
# Asking after a remark any older would be odd.
GIVEN_UP_AFTER = timedelta(days=120)
KIND = Reflection.Kind.QUIET_GOAL


def in_memories(context: ReflectionContext) -> Iterator[ReflectionDraft]:
    for lead in context.due(Lead.Kind.GOAL):
        memory, gist = lead.memory, sentences.gist(sentences.aim_of(lead.sentence) or "")
        heard_at = max(each.occurred_at for each in [memory, *context.mentions(gist, memory.occurred_at)])
        text = f"{context.as_said(lead)} It has not come up since"
        text += "." if heard_at == memory.occurred_at else f" {context.dated(heard_at)}."
        key = f"{memory.uid} {lead.start}"
        thought = ReflectionDraft(KIND, key, text, 0.3 + memory.importance / 50, [memory], gist)
        is_open = heard_at > context.now - GIVEN_UP_AFTER and not context.is_settled(gist, memory.occurred_at)
        if not is_open or not context.is_new(thought):
            lead.delete()
        elif heard_at + QUIET_FOR > context.now:
            context.put_off(lead, heard_at + QUIET_FOR)
        else:
            yield thought


def in_working_memory(context: ReflectionContext) -> Iterator[ReflectionDraft]:
    slots = Slot.objects.filter(
        Q(expires_at=None) | Q(expires_at__gt=context.now),
        ~Exists(Reflection.objects.filter(slot=OuterRef("pk"))),
        scope=context.scope,
        kind__in=[Slot.Kind.GOAL, Slot.Kind.TASK],
    )
    ripe = Q(added_at__lte=context.now - SLOT_QUIET_FOR)
    if unripe := slots.exclude(ripe).order_by("added_at").first():
        context.again_at.append(unripe.added_at + SLOT_QUIET_FOR)
    for slot in slots.filter(ripe).order_by("-added_at")[:MOST_DUE]:
        gist = sentences.gist(slot.content)
        if context.is_settled(gist, slot.added_at):
            continue
        heard_at = max([slot.added_at, *(each.occurred_at for each in context.mentions(gist, slot.added_at))])
        if heard_at + SLOT_QUIET_FOR > context.now:
            context.again_at.append(heard_at + SLOT_QUIET_FOR)
            continue
        since = context.dated(heard_at)
        text = f"Your {slot.kind} {quoted(slot.content)} is still open, and has not come up since {since}."
        yield ReflectionDraft(KIND, str(slot.uid), text, 0.5 + slot.priority / 25, gist=gist, slot=slot)
