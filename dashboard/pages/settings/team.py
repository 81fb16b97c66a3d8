from django.http import HttpResponse
from rest_framework import serializers

from accounts import llm, llm_settings, storage
from accounts.models.teams import LLM_INSTRUCTIONS_CHARS
from core.errors import Conflict
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, action, page
from memories.models import Memory
from memories.vectors.offer import multilingual_offer
from web.fields import Input, Text


class ExtractionSwitchSerializer(Input):
    llm_extraction = serializers.BooleanField()


class InstructionsSerializer(Input):
    llm_instructions = Text(LLM_INSTRUCTIONS_CHARS, allow_blank=True, default="")


@page
def team(visit: PageRequest) -> HttpResponse:
    offer = multilingual_offer(Memory.objects.visible_to(visit.actor)) if visit.actor.is_admin else None
    cap = storage.cap_bytes(visit.actor.team)
    used = storage.used_bytes(visit.actor.team) if cap is not None and visit.actor.is_admin else None
    return visit.render(
        "settings/team.html",
        offer=offer,
        storage_cap=cap,
        storage_used=used,
        instructions_chars=LLM_INSTRUCTIONS_CHARS,
        **llm_settings.read(visit.actor),
    )


@action
def switch_extraction(visit: PageRequest) -> ActionResult:
    asked = visit.form(ExtractionSwitchSerializer)
    llm_settings.change(visit.actor, asked)
    return ActionResult(f"LLM extraction is {'on' if asked['llm_extraction'] else 'off'}.")


@action
def set_instructions(visit: PageRequest) -> ActionResult:
    llm_settings.change(visit.actor, visit.form(InstructionsSerializer))
    return ActionResult("Saved. Sleep follows this for the memories that it reads from now on.")


@action
def try_llm(visit: PageRequest) -> ActionResult:
    trial = llm_settings.try_out(visit.actor)
    # To have no LLM is no error.
    if not trial.ok and llm.is_configured():
        raise Conflict(trial.message)
    return ActionResult(trial.message)
