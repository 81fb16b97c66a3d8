"""Users, for server admins. Rights come from memberships, so Django's groups and permissions are left out."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

from accounts import audit, takeover
from accounts.admin.base import who

admin.site.unregister([Group, User])


class ServerUserAdmin(UserAdmin):
    """erase/admin.py adds deleting, and registers it."""

    list_display = ("username", "email", "is_superuser", "is_active", "last_login")
    list_filter = ("is_superuser", "is_active")
    fieldsets = ((None, {"fields": ("username", "password", "email", "is_active", "is_superuser", "last_login")}),)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        if obj is None:
            return ()
        # Since nobody can demote themselves, a server always keeps one admin.
        own_standing = ("is_active", "is_superuser") if obj == request.user else ()
        return ("username", "last_login", *own_standing)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.save()
            return
        # Writing every column could bring back a password that has been replaced meanwhile.
        obj.save(update_fields=[name for name in form.changed_data if name != "password"])
        if obj.is_superuser and "is_superuser" in form.changed_data:
            self._close_old_ways_in(request, obj)

    def _close_old_ways_in(self, request: HttpRequest, user: User) -> None:
        if takeover.before_widening(user):
            told = (
                f"{user} has been signed out and has no password now, since a team's admin once held a link to this "
                "account. Pass on a new sign-in link, from their page under Members."
            )
            self.message_user(request, told, messages.WARNING)
        if takeover.revoke_keys(user, by=who(request, None)):
            told = f"The keys of {user} are revoked, since a team's admin may have made them. They can make new ones."
            self.message_user(request, told, messages.WARNING)

    def log_change(self, request: HttpRequest, obj: User, message: Any) -> Any:
        """The one step that the user's form and the password form share."""
        changed = [name for entry in message for name in entry["changed"]["fields"]]
        standing = {"is_active": obj.is_active, "is_superuser": obj.is_superuser}
        for member in obj.memberships.select_related("team") if changed else ():
            by = who(request, member.team)
            audit.record_for(member.team, by, "user.change", name=obj.username, changed=changed, **standing)
        return super().log_change(request, obj, message)
