from django.urls import path

from brainkeep.dashboard.pages.overview import overview

urlpatterns = [path("upkeep", overview, name="upkeep")]
