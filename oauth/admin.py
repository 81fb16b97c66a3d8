"""The library's own pages know nothing of teams, and could make a client that skips our checks. See Keys instead."""

from django.apps import apps
from django.contrib import admin

for model in filter(admin.site.is_registered, apps.get_app_config("oauth2_provider").get_models()):
    admin.site.unregister(model)
