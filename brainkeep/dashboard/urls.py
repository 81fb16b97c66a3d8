from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.generic import RedirectView

from brainkeep.dashboard import membership, navigation, signin
from core.methods import allowing

urlpatterns = [
    path("", include("brainkeep.dashboard.pages.overview")),
    path("", include("brainkeep.dashboard.pages.inbox")),
    path("", include("brainkeep.dashboard.pages.recall")),
    path("", include("brainkeep.dashboard.pages.erase")),
    path("", include("brainkeep.dashboard.pages.memories")),
    path("", include("brainkeep.dashboard.pages.decisions")),
    path("", include("brainkeep.dashboard.pages.facts")),
    path("", include("brainkeep.dashboard.pages.procedures")),
    path("", include("brainkeep.dashboard.pages.sharing")),
    path("", include("brainkeep.dashboard.pages.health")),
    path("", include("brainkeep.dashboard.pages.attention")),
    path("", include("brainkeep.dashboard.pages.lexicon")),
    path("", include("brainkeep.dashboard.pages.working")),
    path("", include("brainkeep.dashboard.pages.sleep")),
    path("", include("brainkeep.dashboard.pages.upkeep")),
    path("", include("brainkeep.dashboard.pages.data")),
    path("", include("brainkeep.dashboard.pages.settings")),
    path("scopes", navigation.scope_choices, name="scope-choices"),
    path("sign-in", signin.SignIn.as_view(), name="sign-in"),
    path("sign-in/", RedirectView.as_view(pattern_name="sign-in", query_string=True)),
    path("sign-in/<str:token>", signin.sign_in_by_link, name="sign-in-link"),
    path("sign-out", allowing("POST")(LogoutView.as_view(next_page="sign-in")), name="sign-out"),
    path("password", signin.set_password, name="password"),
    path("teams/<int:team_id>/join", membership.join_team, name="join-team"),
    path("favicon.ico", RedirectView.as_view(url="/static/brainkeep/icon.svg")),
]
