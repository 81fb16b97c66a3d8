from django.urls import path

from dashboard.pages.decisions import detail, forms

urlpatterns = [
    path("decisions", detail.decision_list, name="decisions"),
    path("decisions/new", forms.new_form, name="decision-new"),
    path("decisions/record", forms.record, name="decision-record"),
    path("decisions/<str:uid>", detail.decision_page, name="decision"),
    path("decisions/<str:uid>/revision", forms.revision_form, name="decision-revision"),
    path("decisions/<str:uid>/revise", forms.revise, name="decision-revise"),
]
