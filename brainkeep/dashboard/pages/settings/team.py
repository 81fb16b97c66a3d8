from django.http import HttpResponse
from rest_framework import serializers

from accounts import team_config
from brainkeep.dashboard.views import Done, action, page
from brainkeep.dashboard.visit import Visit
from core.api.fields import Input


class ExtractionSwitch(Input):
    llm_extraction = serializers.BooleanField()


@page
def team(visit: Visit) -> HttpResponse:
    return visit.render("settings/team.html", **team_config.read(visit.actor))


@action
def switch_extraction(visit: Visit) -> Done:
    asked = visit.form(ExtractionSwitch)
    team_config.change(visit.actor, asked)
    return Done(f"LLM extraction is {'on' if asked['llm_extraction'] else 'off'}.")
