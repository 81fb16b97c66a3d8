from django.urls import path

from brainkeep.dashboard.pages.overview.connecting import make_first_key
from brainkeep.dashboard.pages.overview.summary import overview

urlpatterns = [
    path("", overview, name="overview"),
    path("first-key", make_first_key, name="overview-key"),
]
