from django.contrib import admin
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from brainkeep.server import probes
from core.api.responses import no_such_route

urlpatterns = [
    path("api/v1/", include("memories.api")),
    path("api/v1/", include("accounts.api")),
    path("api/v1/", include("accounts.llm_api")),
    path("api/v1/", include("facts.api")),
    path("api/v1/", include("procedures.api")),
    path("api/v1/", include("health.api")),
    path("api/v1/", include("brainkeep.search.api")),
    path("api/v1/", include("brainkeep.sleep.api")),
    path("api/v1/", include("brainkeep.erase.api")),
    path("api/v1/", include("brainkeep.secrets.api")),
    path("api/v1/", include("brainkeep.context.api")),
    path("api/v1/", include("brainkeep.transfer.api")),
    path("api/v1/", include("brainkeep.transfer.exporting.api")),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    re_path(r"^api(?:/|$)", no_such_route),
    re_path(r"^healthz/?$", probes.alive),
    re_path(r"^readyz/?$", probes.ready),
    path("admin/", admin.site.urls),
    path("", include("brainkeep.dashboard.urls")),
]

handler400 = "core.outage_pages.bad_request"
