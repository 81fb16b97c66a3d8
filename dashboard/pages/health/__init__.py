from django.urls import path

from dashboard.pages.health import scores

urlpatterns = [path("health", scores.health, name="health")]
