from django.urls import path

from dashboard.pages.settings import account, audit, invitation, members, team

urlpatterns = [
    path("settings", account.account, name="settings"),
    path("settings/keys/new", account.key_form, name="settings-new-key"),
    path("settings/keys", account.make_key, name="settings-make-key"),
    path("settings/keys/<slug:prefix>/revoke", account.revoke_key, name="settings-revoke-key"),
    path("settings/members", members.members, name="settings-members"),
    path("settings/invitations/new", members.invitation_form, name="settings-new-invitation"),
    path("settings/invitations", members.invite, name="settings-invite"),
    path("settings/invitations/<int:id>/revoke", members.revoke_invitation, name="settings-revoke-invitation"),
    path("settings/team", team.team, name="settings-team"),
    path("settings/team/extraction", team.switch_extraction, name="settings-extraction"),
    path("settings/team/instructions", team.set_instructions, name="settings-instructions"),
    path("settings/team/test", team.try_llm, name="settings-test-llm"),
    path("settings/audit", audit.audit, name="settings-audit"),
    path("invitation/<slug:token>", invitation.join, name="invitation"),
]
