from django.urls import path

from brainkeep.dashboard.pages.overview import overview

urlpatterns = [path("health", overview, name="health")]
