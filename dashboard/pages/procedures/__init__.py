from django.urls import path
from django.views.decorators.cache import never_cache

from accounts.models import Level
from dashboard.pages.procedures import actions, detail, evolution, index, proposals
from dashboard.pages.procedures.actions import form_for

urlpatterns = [
    path("procedures", index.procedure_list, name="procedures"),
    path("procedures/new", actions.new_form, name="procedure-new"),
    path("procedures/create", actions.create, name="procedure-create"),
    path("procedures/proposals/<str:uid>/approve", proposals.approve, name="proposal-approve"),
    path("procedures/proposals/<str:uid>/reject", proposals.reject, name="proposal-reject"),
    path("procedures/<str:uid>", detail.procedure_page, name="procedure"),
    path("procedures/<str:uid>/secrets", never_cache(detail.reveal), name="procedure-reveal"),
    path("procedures/<str:uid>/edit", form_for("edit.html"), name="procedure-edit-form"),
    path("procedures/<str:uid>/save", actions.edit, name="procedure-edit"),
    path("procedures/<str:uid>/policy", form_for("policy.html", Level.MANAGE), name="procedure-policy-form"),
    path("procedures/<str:uid>/set-policy", actions.set_policy, name="procedure-policy"),
    path("procedures/<str:uid>/run", form_for("record.html"), name="procedure-run-form"),
    path("procedures/<str:uid>/record", actions.record_run, name="procedure-run"),
    path("procedures/<str:uid>/sharing", form_for("share.html", Level.READ), name="procedure-share-form"),
    path("procedures/<str:uid>/share", actions.share, name="procedure-share"),
    path("procedures/<str:uid>/look-ahead", evolution.look_ahead, name="procedure-look-ahead"),
    path("procedures/<str:uid>/preview", evolution.preview, name="procedure-preview"),
    path("procedures/<str:uid>/evolve", evolution.evolve, name="procedure-evolve"),
    path("procedures/<str:uid>/rollback", actions.roll_back_form, name="procedure-roll-back-form"),
    path("procedures/<str:uid>/roll-back", actions.roll_back, name="procedure-roll-back"),
    path("procedures/<str:uid>/retire", actions.retire, name="procedure-retire"),
    path("procedures/<str:uid>/restore", actions.restore, name="procedure-restore"),
]
