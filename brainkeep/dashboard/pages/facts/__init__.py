from django.urls import path

from brainkeep.dashboard.pages.overview import overview

urlpatterns = [path("facts", overview, name="facts"), path("facts/entities/<str:id>", overview, name="entity")]
