from django.http import HttpResponse
from django.urls import path

from brainkeep.dashboard.views import page
from brainkeep.dashboard.visit import Visit


@page
def overview(visit: Visit) -> HttpResponse:
    return visit.render("page.html")


urlpatterns = [path("", overview, name="overview")]
