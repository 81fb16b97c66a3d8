from django.urls import path

from brainkeep.dashboard.pages.overview import overview

urlpatterns = [path("decisions", overview, name="decisions")]
