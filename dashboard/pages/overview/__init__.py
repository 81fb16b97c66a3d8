from django.urls import path

from dashboard.pages.overview.onboarding import make_first_key
from dashboard.pages.overview.summary import overview

urlpatterns = [
    path("", overview, name="overview"),
    path("first-key", make_first_key, name="overview-key"),
]
