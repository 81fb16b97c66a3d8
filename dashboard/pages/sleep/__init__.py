from django.urls import path

from dashboard.pages.sleep import runs

urlpatterns = [
    path("sleep", runs.reports, name="sleep"),
    path("sleep/start", runs.start, name="sleep-start"),
    path("sleep/read-again", runs.read_again, name="sleep-read-again"),
    path("sleep/preview", runs.preview, name="sleep-preview"),
]
