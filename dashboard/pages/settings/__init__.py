from django.urls import path

from dashboard.pages.settings import account, audit, invitation, members, team, webhooks

urlpatterns = [
    path("settings", account.account, name="settings"),
    path("settings/keys/new", account.key_form, name="settings-new-key"),
    path("settings/keys", account.make_key, name="settings-make-key"),
    path("settings/keys/<slug:prefix>/revoke", account.revoke_key, name="settings-revoke-key"),
    path("settings/members", members.members, name="settings-members"),
    path("settings/members/<int:id>/deleting", members.deletion_form, name="settings-delete-member-form"),
    path("settings/members/<int:id>/delete", members.delete_member, name="settings-delete-member"),
    path("settings/invitations/new", members.invitation_form, name="settings-new-invitation"),
    path("settings/invitations", members.invite, name="settings-invite"),
    path("settings/invitations/<int:id>/revoke", members.revoke_invitation, name="settings-revoke-invitation"),
    path("settings/team", team.team, name="settings-team"),
    path("settings/team/extraction", team.switch_extraction, name="settings-extraction"),
    path("settings/team/instructions", team.set_instructions, name="settings-instructions"),
    path("settings/team/test", team.try_llm, name="settings-test-llm"),
    path("settings/webhooks", webhooks.webhooks, name="settings-webhooks"),
    path("settings/webhooks/new", webhooks.webhook_form, name="settings-new-webhook"),
    path("settings/webhooks/create", webhooks.create, name="settings-make-webhook"),
    path("settings/webhooks/deliveries/<str:id>/resend", webhooks.send_again, name="settings-resend-delivery"),
    path("settings/webhooks/<str:id>", webhooks.log, name="settings-webhook"),
    path("settings/webhooks/<str:id>/test", webhooks.send_test, name="settings-test-webhook"),
    path("settings/webhooks/<str:id>/switch", webhooks.switch, name="settings-switch-webhook"),
    path("settings/webhooks/<str:id>/rotate", webhooks.rotate, name="settings-rotate-webhook"),
    path("settings/webhooks/<str:id>/delete", webhooks.delete, name="settings-delete-webhook"),
    path("settings/audit", audit.audit, name="settings-audit"),
    path("invitation/<slug:token>", invitation.join, name="invitation"),
]
