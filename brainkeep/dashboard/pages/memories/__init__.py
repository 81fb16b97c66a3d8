from django.urls import path

from brainkeep.dashboard.pages.overview import overview

urlpatterns = [path("memories", overview, name="memories"), path("memories/<str:id>", overview, name="memory")]
