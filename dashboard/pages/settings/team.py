from django.http import HttpResponse
from rest_framework import serializers

from accounts import llm_settings
from dashboard.views import Done, action, page
from dashboard.visit import Visit
from web.fields import Input


class ExtractionSwitch(Input):
    llm_extraction = serializers.BooleanField()


@page
def team(visit: Visit) -> HttpResponse:
    return visit.render("settings/team.html", **llm_settings.read(visit.actor))


@action
def switch_extraction(visit: Visit) -> Done:
    asked = visit.form(ExtractionSwitch)
    llm_settings.change(visit.actor, asked)
    return Done(f"LLM extraction is {'on' if asked['llm_extraction'] else 'off'}.")
