from django.http import HttpResponse
from rest_framework import serializers

from accounts import llm_settings
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, action, page
from web.fields import Input


class ExtractionSwitchSerializer(Input):
    llm_extraction = serializers.BooleanField()


@page
def team(visit: PageRequest) -> HttpResponse:
    return visit.render("settings/team.html", **llm_settings.read(visit.actor))


@action
def switch_extraction(visit: PageRequest) -> ActionResult:
    asked = visit.form(ExtractionSwitchSerializer)
    llm_settings.change(visit.actor, asked)
    return ActionResult(f"LLM extraction is {'on' if asked['llm_extraction'] else 'off'}.")
