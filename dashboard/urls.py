from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.generic import RedirectView

from core.decorators import allowing
from dashboard import membership, navigation, signin

urlpatterns = [
    path("", include("dashboard.pages.overview")),
    path("", include("dashboard.pages.inbox")),
    path("", include("dashboard.pages.recall")),
    path("", include("dashboard.pages.erase")),
    path("", include("dashboard.pages.memories")),
    path("", include("dashboard.pages.profiles")),
    path("", include("dashboard.pages.decisions")),
    path("", include("dashboard.pages.facts")),
    path("", include("dashboard.pages.procedures")),
    path("", include("dashboard.pages.handover")),
    path("", include("dashboard.pages.health")),
    path("", include("dashboard.pages.attention")),
    path("", include("dashboard.pages.lexicon")),
    path("", include("dashboard.pages.working_memory")),
    path("", include("dashboard.pages.sleep")),
    path("", include("dashboard.pages.upkeep")),
    path("", include("dashboard.pages.data")),
    path("", include("dashboard.pages.settings")),
    path("scopes", navigation.scope_choices, name="scope-choices"),
    path("sign-in", signin.SignInView.as_view(), name="sign-in"),
    path("sign-in/", RedirectView.as_view(pattern_name="sign-in", query_string=True)),
    path("sign-in/<str:token>", signin.sign_in_by_link, name="sign-in-link"),
    path("sign-out", allowing("POST")(LogoutView.as_view(next_page="sign-in")), name="sign-out"),
    path("password", signin.set_password, name="password"),
    path("teams/<int:team_id>/join", membership.join_team, name="join-team"),
    path("favicon.ico", RedirectView.as_view(url="/static/brainkeep/icon.svg")),
]
