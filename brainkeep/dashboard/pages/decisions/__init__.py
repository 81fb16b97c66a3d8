from django.urls import path

from brainkeep.dashboard.pages.decisions import reading, recording

urlpatterns = [
    path("decisions", reading.decision_list, name="decisions"),
    path("decisions/new", recording.new_form, name="decision-new"),
    path("decisions/record", recording.record, name="decision-record"),
    path("decisions/<str:uid>", reading.decision_page, name="decision"),
    path("decisions/<str:uid>/revision", recording.revision_form, name="decision-revision"),
    path("decisions/<str:uid>/revise", recording.revise, name="decision-revise"),
]
