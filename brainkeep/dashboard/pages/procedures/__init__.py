from django.urls import path

from brainkeep.dashboard.pages.overview import overview

urlpatterns = [path("procedures", overview, name="procedures"), path("procedures/<str:id>", overview, name="procedure")]
