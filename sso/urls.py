"""None of allauth's own routes is mounted, so there is no sign-up, e-mail or password-reset page."""

from django.urls import path

from sso import views

urlpatterns = [
    path("sso/<slug:provider_id>/start", views.start, name="sso-start"),
    # allauth finds the redirect URI by this name.
    path("sso/<slug:provider_id>/callback", views.callback, name="openid_connect_callback"),
    path("sso/<slug:provider_id>/unlink", views.unlink, name="sso-unlink"),
    path("second-factor", views.manage_second_factor, name="second-factor"),
    path("second-factor/code", views.enter_code, name="second-factor-code"),
]
