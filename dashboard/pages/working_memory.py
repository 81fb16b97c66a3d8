"""Working memory: a card for each buffer, and one buffer in full. `agent` says whose it is; without it, one's own."""

from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import path
from rest_framework import serializers

from accounts.access import Actor
from core import limits
from core.errors import Forbidden, Invalid
from core.text import clean, shorten
from dashboard.page_request import SUGGESTED_SCOPES, PageRequest
from dashboard.views import ActionResult, Undo, action, page
from language.secrets import mask
from memories import working_memory
from memories.models import Memory, Slot
from memories.working_memory import access, markdown
from memories.working_memory.serializers import (
    NewSlotSerializer,
    SlotPromotionSerializer,
    WorkingClearingSerializer,
    WorkingLoadSerializer,
)
from memories.working_memory.slots import CAPACITY, new_item, unexpired
from web.fields import Input, Items, Text

CARDS = 24
IDLE_AGENTS = 30


class BufferOwnerQuery(Input):
    agent = Text(limits.NAME_CHARS, default="")


class SeenSlotsSerializer(Input):
    """The slots that the page showed, if it showed a buffer."""

    seen = Items(serializers.UUIDField(), CAPACITY, required=False)


class BufferQuery(BufferOwnerQuery):
    place = Text(limits.NAME_CHARS, default="")
    session = Text(limits.NAME_CHARS, default="")


def _owner(visit: PageRequest) -> Actor:
    return access.as_owner(visit.actor, visit.form(BufferOwnerQuery)["agent"])


def _addressed(visit: PageRequest) -> dict[str, Any]:
    address = visit.query(BufferQuery)
    owner = access.as_owner(visit.actor, address["agent"])
    place = address["place"] or visit.one_scope or owner.principal.handle
    return address | {"place": place, "owner": owner, "capacity": CAPACITY, "kinds": Slot.Kind}


@page
def buffers(visit: PageRequest) -> HttpResponse:
    slots = access.overseen_slots(visit.actor, visit.scope_ids)
    listing = visit.page(slots.select_related("owner", "scope").distinct(*access.BUFFER), access.BUFFER, CARDS)
    idle = access.overseen_agents(visit.actor).filter(~Exists(slots.filter(owner=OuterRef("pk"))))[:IDLE_AGENTS]
    cards = [
        (card, "" if card.owner == visit.actor.principal else card.owner.name, card.scope.pk in visit.writable)
        for card in access.buffers_of(slots, listing.rows)
    ]
    return visit.render("working/buffers.html", listing=listing, cards=cards, idle=idle, capacity=CAPACITY)


@page
def buffer(visit: PageRequest, template: str) -> HttpResponse:
    address = _addressed(visit)
    held = working_memory.contents(address["owner"], address["place"], address["session"])
    may_change = visit.may_write and _may_write(address["owner"], held.scope)
    return visit.render(template, **address, held=held, may_change=may_change, markdown=markdown.of_buffer(held))


def _may_write(owner: Actor, scope: str) -> bool:
    try:
        return bool(owner.scope_to_write(scope))
    except Forbidden:
        return False


@page
def buffer_form(visit: PageRequest, template: str) -> HttpResponse:
    agents = access.overseen_agents(visit.actor)[:SUGGESTED_SCOPES]
    address, is_placed = _addressed(visit), "place" in visit.request.GET
    slots = working_memory.contents(address["owner"], address["place"], address["session"]).slots if is_placed else []
    return visit.render(template, **address, agents=agents, is_placed=is_placed, slots=slots)


@action
def add(visit: PageRequest) -> ActionResult:
    given = visit.form(NewSlotSerializer)
    added = working_memory.add(
        _owner(visit), [new_item(given)], scope=given.get("scope"), session=given.get("session", "")
    )
    if not added.evicted:
        return ActionResult("Added.")
    if added.evicted[0] is added.slots[0]:
        raise Invalid.field("priority", "The buffer is full of slots that matter more. Raise this, or remove one.")
    return ActionResult(f"Added. The buffer was full, so “{shorten(mask(added.evicted[0].content), 80)}” made room.")


@action
def load(visit: PageRequest) -> ActionResult:
    given = visit.form(WorkingLoadSerializer)
    items = markdown.load(given.pop("markdown"), visit.team.zone)
    current = unexpired(items)
    added = working_memory.add(_owner(visit), current, **given, **visit.form(SeenSlotsSerializer))
    kept = len({slot.uid for slot in added.slots} - {slot.uid for slot in added.evicted})
    lost = {"went for lack of room": len(added.evicted), "had expired": len(items) - len(current)}
    return ActionResult(
        f"Loaded {kept} slot{pluralize(kept)}." + "".join(f" {n} {why}." for why, n in lost.items() if n)
    )


@action
def clear(visit: PageRequest) -> ActionResult:
    owner, given = _owner(visit), visit.form(WorkingClearingSerializer)
    count = working_memory.clear(owner, **given, **visit.form(SeenSlotsSerializer))
    held = working_memory.contents(owner, given.get("scope"), given.get("session", "")).slots
    left = sum(given.get("kind") in (None, slot.kind) for slot in held)
    return ActionResult(
        f"Cleared {count} slot{pluralize(count)}." + (f" Kept {left} that came meanwhile." if left else "")
    )


@action
def remove(visit: PageRequest, id: str) -> ActionResult:
    owner = _owner(visit)
    slot = working_memory.find_slot(owner, id)
    working_memory.remove(owner, slot)
    fields = {name: getattr(slot, name) or "" for name in ("session", "kind", "content", "expires_at")}
    fields |= {"scope": slot.scope.name, "priority": slot.priority, **visit.form(BufferOwnerQuery)}
    return ActionResult("Removed.", undo=Undo(visit.url("working-add"), fields))


@page
def promotion_form(visit: PageRequest, id: str) -> HttpResponse:
    address = _addressed(visit)
    slot = working_memory.find_slot(address["owner"], id)
    return visit.render("working/promote.html", agent=address["agent"], slot=slot, types=Memory.Type)


@action
def promote(visit: PageRequest, id: str) -> ActionResult:
    owner = _owner(visit)
    tags = [tag.strip() for tag in clean(visit.request.POST.get("tags", "")).split(",") if tag.strip()]
    fields = visit.form(SlotPromotionSerializer, tags=tags)
    working_memory.commit_promotion(
        owner, working_memory.prepare_promotion(owner, working_memory.find_slot(owner, id), fields)
    )
    return ActionResult("Promoted. It is a memory now.")


urlpatterns = [
    path("working", buffers, name="working"),
    path("working/buffer", buffer, {"template": "working/buffer.html"}, name="working-buffer"),
    path("working/markdown", buffer, {"template": "working/markdown.html"}, name="working-markdown"),
    path("working/new", buffer_form, {"template": "working/add.html"}, name="working-add-form"),
    path("working/paste", buffer_form, {"template": "working/load.html"}, name="working-load-form"),
    path("working/add", add, name="working-add"),
    path("working/load", load, name="working-load"),
    path("working/clear", clear, name="working-clear"),
    path("working/slots/<str:id>", promotion_form, name="working-promote-form"),
    path("working/slots/<str:id>/promote", promote, name="working-promote"),
    path("working/slots/<str:id>/remove", remove, name="working-remove"),
]
