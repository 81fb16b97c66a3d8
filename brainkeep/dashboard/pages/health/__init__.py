from django.urls import path

from brainkeep.dashboard.pages.health import scores

urlpatterns = [path("health", scores.health, name="health")]
