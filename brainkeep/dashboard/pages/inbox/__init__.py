from django.urls import path

from brainkeep.dashboard.pages.inbox import counts, lists, secrets, settling

urlpatterns = [
    path("inbox", lists.inbox, name="inbox"),
    path("inbox/count", counts.total, name="inbox-count"),
    path("inbox/statements/<str:id>/accept", settling.accept, name="inbox-accept"),
    path("inbox/statements/<str:id>/reject", settling.reject, name="inbox-reject"),
    path("inbox/facts/<str:id>/retract", settling.retract, name="inbox-retract"),
    path("inbox/copies/<str:id>/forget", settling.forget_copy, name="inbox-forget-copy"),
    path("inbox/copies/<str:id>/restore", settling.restore_copy, name="inbox-restore-copy"),
    path("inbox/copies/<str:id>/keep", settling.keep_both, name="inbox-keep-both"),
    path("inbox/copies/<str:id>/reconsider", settling.reconsider, name="inbox-reconsider"),
    path("inbox/reflections/acknowledge", settling.acknowledge, name="inbox-acknowledge"),
    path("inbox/reflections/<str:id>/dismiss", settling.dismiss, name="inbox-dismiss"),
    *secrets.urlpatterns,
]
