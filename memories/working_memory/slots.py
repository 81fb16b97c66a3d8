"""Writes to working memory. Each locks the scope first, which is what holds the capacity under parallel adds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.errors import Invalid
from language.secrets import mask
from memories import store
from memories.models import ClearedTurns, Memory, Slot
from memories.working_memory.buffer import no_slot, own_slots

CAPACITY = 20
# Unless told otherwise, a goal outlasts a flood of notes.
GOAL_PRIORITY = 1


@dataclass(frozen=True)
class SlotDraft:
    """A slot to be."""

    kind: str
    content: str
    priority: int | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True)
class AddResult:
    # One for each distinct item, those that found no room included.
    slots: list[Slot]
    evicted: list[Slot]


@dataclass(frozen=True)
class Promotion:
    slot: Slot
    prepared: store.Prepared


def default_priority(kind: str) -> int:
    return GOAL_PRIORITY if kind == Slot.Kind.GOAL else 0


def new_item(fields: store.Fields) -> SlotDraft:
    """Its end is given as `expires_at`, as `ttl_seconds`, or not at all."""
    now, expires_at = timezone.now(), fields.get("expires_at")
    if "ttl_seconds" in fields:
        if expires_at:
            raise Invalid.field("ttl_seconds", "Give a lifetime or a time of expiry, not both.")
        expires_at = now + timedelta(seconds=fields["ttl_seconds"])
    if expires_at and expires_at <= now:
        raise Invalid.field("expires_at", "This time has passed.")
    return SlotDraft(fields["kind"], fields["content"], fields.get("priority"), expires_at)


def unexpired(items: Sequence[SlotDraft]) -> list[SlotDraft]:
    now = timezone.now()
    return [item for item in items if not item.expires_at or item.expires_at > now]


@transaction.atomic
def add(
    actor: Actor,
    items: Sequence[SlotDraft],
    *,
    scope: str | None = None,
    session: str = "",
    replace: bool = False,
    seen: Collection[UUID] | None = None,
) -> AddResult:
    """An item that is there already is renewed. Later items count as newer. `seen` is as in `clear`."""
    place = actor.scope_to_write(scope)
    if replace and not items:
        why = "This holds no slots, or only expired ones, so nothing was replaced. To empty the buffer, clear it."
        raise Invalid.field("markdown", why)
    open_scopes([place])
    buffer = own_slots(actor).filter(scope=place, session=session).select_related("scope")
    # What was read masked stands for the slot that it was read from.
    whole = {mask(content): content for content in buffer.values_list("content", flat=True)}
    if replace:
        (buffer if seen is None else buffer.filter(uid__in=seen)).delete()
    held = {(slot.kind, slot.content): slot for slot in buffer}
    added, now = {}, timezone.now()
    for index, item in enumerate(items):
        key = item.kind, whole.get(item.content, item.content)
        if key not in held:
            held[key] = Slot(team=actor.team, scope=place, owner=actor.principal, session=session)
            held[key].kind, held[key].content, held[key].priority = *key, default_priority(item.kind)
        slot = added[key] = held[key]
        slot.priority = slot.priority if item.priority is None else item.priority
        slot.expires_at, slot.added_at = item.expires_at, now + timedelta(microseconds=index)
    by_value = sorted(held.values(), key=lambda slot: (slot.priority, slot.added_at, not slot.pk, slot.pk or 0))[::-1]
    evicted = by_value[CAPACITY:]
    Slot.objects.filter(pk__in=[slot.pk for slot in evicted if slot.pk]).delete()
    for slot in by_value[:CAPACITY]:
        if (slot.kind, slot.content) in added:
            slot.save()
    audit.record(actor, "working.add", scope=place.name, count=len(added), evicted=len(evicted), replace=replace)
    return AddResult(list(added.values()), evicted)


@transaction.atomic
def remove(actor: Actor, slot: Slot) -> None:
    actor.require(Level.WRITE, slot.scope)
    _take(slot)
    audit.record(actor, "working.remove", slot=slot.uid)


@transaction.atomic
def clear(
    actor: Actor,
    *,
    scope: str | None = None,
    session: str = "",
    kind: str | None = None,
    seen: Collection[UUID] | None = None,
) -> int:
    """Empty one buffer, or with `kind` only those slots. The turns stay memories. Returns how many slots went.

    With `seen`, the ids of the slots that the caller was shown, one that was added since stays.
    """
    place = actor.scope_to_write(scope)
    if place.pk is None:
        return 0
    open_scopes([place])
    slots = own_slots(actor).filter(scope=place, session=session)
    slots = slots if seen is None else slots.filter(uid__in=seen)
    count, _ = (slots.filter(kind=kind) if kind else slots).delete()
    turns = Memory.objects.live().filter(scope=place, session=session)
    if session and not kind and (last := turns.aggregate(last=Max("pk"))["last"]):
        ClearedTurns.objects.update_or_create(
            team=actor.team, scope=place, owner=actor.principal, session=session, defaults={"up_to": last}
        )
    audit.record(actor, "working.clear", scope=place.name, count=count)
    return count


def prepare_promotion(actor: Actor, slot: Slot, fields: store.Fields) -> Promotion:
    # It gets no session: it was not said there, and would come straight back as a turn.
    defaults = {"type": Memory.Type.EXPERIENCE, "tags": [slot.kind], "source": "working-memory"}
    memory = {**defaults, **fields, "content": slot.content, "scope": slot.scope.name}
    return Promotion(slot, store.prepare(actor, [memory]))


@transaction.atomic
def commit_promotion(actor: Actor, promotion: Promotion) -> store.Stored:
    """The memory takes the slot's place, so forgetting or erasing it leaves no copy behind."""
    _take(promotion.slot)
    [stored] = store.commit(actor, promotion.prepared)
    audit.record(actor, "working.promote", slot=promotion.slot.uid, memory=stored.memory.uid)
    return stored


def drop_expired() -> int:
    return Slot.objects.filter(expires_at__lte=timezone.now()).delete()[0]


def _take(slot: Slot) -> None:
    open_scopes([slot.scope])
    if not Slot.objects.filter(pk=slot.pk).delete()[0]:
        raise no_slot(str(slot.uid))
