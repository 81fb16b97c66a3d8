from django.contrib import admin
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from brainkeep.server import probes
from web.errors import no_such_route

urlpatterns = [
    # Routes are tried in order, and agents wait for these.
    path("api/v1/", include("context.api")),
    path("api/v1/", include("context.recall_api")),
    path("api/v1/", include("memories.api")),
    path("api/v1/", include("web.api")),
    path("api/v1/", include("facts.api")),
    path("api/v1/", include("procedures.api")),
    path("api/v1/", include("health.api")),
    path("api/v1/", include("context.profile.api")),
    path("api/v1/", include("sleep.api")),
    path("api/v1/", include("erase.api")),
    path("api/v1/", include("erase.secrets.api")),
    path("api/v1/", include("transfer.api")),
    path("api/v1/", include("webhooks.api")),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    re_path(r"^api(?:/|$)", no_such_route),
    re_path(r"^healthz/?$", probes.alive),
    re_path(r"^readyz/?$", probes.ready),
    path("admin/", admin.site.urls),
    path("", include("oauth.urls")),
    path("", include("sso.urls")),
    path("", include("dashboard.urls")),
]

handler400 = "web.middleware.bad_request"
