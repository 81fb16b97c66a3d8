from django.urls import path

from dashboard.pages.inbox import actions, counts, lists, secrets

urlpatterns = [
    path("inbox", lists.inbox, name="inbox"),
    path("inbox/count", counts.total, name="inbox-count"),
    path("inbox/statements/<str:id>/accept", actions.accept, name="inbox-accept"),
    path("inbox/statements/<str:id>/reject", actions.reject, name="inbox-reject"),
    path("inbox/statements/<str:id>/undo", actions.undo, name="inbox-undo"),
    path("inbox/facts/<str:id>/retract", actions.retract, name="inbox-retract"),
    path("inbox/copies/<str:id>/forget", actions.forget_copy, name="inbox-forget-copy"),
    path("inbox/copies/<str:id>/restore", actions.restore_copy, name="inbox-restore-copy"),
    path("inbox/copies/<str:id>/keep", actions.keep_both, name="inbox-keep-both"),
    path("inbox/copies/<str:id>/reconsider", actions.reconsider, name="inbox-reconsider"),
    path("inbox/reflections/acknowledge", actions.acknowledge, name="inbox-acknowledge"),
    path("inbox/reflections/<str:id>/dismiss", actions.dismiss, name="inbox-dismiss"),
    *secrets.urlpatterns,
]
