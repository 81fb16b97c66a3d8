from django.urls import path

from brainkeep.dashboard.pages.overview import overview

urlpatterns = [path("sleep", overview, name="sleep")]
