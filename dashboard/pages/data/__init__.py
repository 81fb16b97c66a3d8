from django.urls import path

from dashboard.pages.data import exports, imports, scopes

urlpatterns = [
    path("data", imports.imports, name="data"),
    path("data/import", imports.start, name="data-import"),
    path("data/export", exports.exports, name="data-export"),
    path("data/export/download", exports.export, name="data-download"),
    path("data/scopes", scopes.scopes, name="data-scopes"),
    path("data/retention", scopes.retention_form, name="data-retention"),
    path("data/retention/set", scopes.set_retention, name="data-set-retention"),
]
