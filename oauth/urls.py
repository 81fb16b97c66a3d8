from django.urls import path
from oauth2_provider import views

from oauth import consent, endpoints
from oauth.endpoints import open_to_all
from oauth.resource import METADATA_PATH

# The library finds its routes by these names.
app_name = "oauth2_provider"

_resource = open_to_all("GET", endpoints.ResourceMetadataView.as_view())
_server = open_to_all("GET", views.OAuthServerMetadataView.as_view())
# To read only. A change of redirect URIs would get past registration's checks.
_registration = open_to_all("GET", views.DynamicClientRegistrationManagementView.as_view())

urlpatterns = [
    path(METADATA_PATH, _resource),
    path(f"{METADATA_PATH}/mcp", _resource),
    path(".well-known/oauth-authorization-server", _server, name="oauth-server-metadata"),
    path("oauth/authorize", consent.authorize, name="authorize"),
    path("oauth/token", open_to_all("POST", endpoints.token), name="token"),
    path("oauth/revoke", open_to_all("POST", endpoints.revoke), name="revoke-token"),
    path("oauth/register", open_to_all("POST", endpoints.register), name="dcr-register"),
    path("oauth/register/<slug:client_id>", _registration, name="dcr-register-management"),
]
