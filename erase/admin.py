"""The admin's pages that ask before they erase: a scope's shorter retention period, and deleting a member or user."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from accounts.admin import members, scopes, users
from accounts.admin_site import is_server_admin
from accounts.models import Member, Scope
from core.errors import Problem
from erase import member
from erase.retention import count_due

PERIODS = ("retention_days", "sub_scope_retention_days")


class ScopeForm(forms.ModelForm[Scope]):
    # The names of the scopes that would lose memories, each with its new period and its count.
    unconfirmed: tuple[tuple[str, int, int], ...] = ()

    @property
    def confirmation(self) -> str:
        """What the question's button posts. It agrees to these periods, and to no others."""
        return ",".join(str(self.cleaned_data.get(name)) for name in PERIODS)

    def clean(self) -> None:
        super().clean()
        if self.errors or self.instance.pk is None or self.data.get("erase_due") == self.confirmation:
            return
        self.unconfirmed = tuple(self._losses())
        if self.unconfirmed:
            raise forms.ValidationError("Confirm that these memories may be erased.")

    def _losses(self) -> list[tuple[str, int, int]]:
        scope = self.instance
        own, below = (self.cleaned_data.get(name) for name in PERIODS)
        # Emptying a sub-scope's own period can shorten it too.
        inherited = scope.parent.sub_scope_retention_days if scope.parent else None
        changes = [
            (scope.name, False, scope.retention_days or inherited, own or inherited),
            (f"{scope.name}/*", True, scope.sub_scope_retention_days, below),
        ]
        return [
            (name, days, due)
            for name, sub_scopes, before, days in changes
            if days and (before is None or days < before)
            if (due := count_due(scope, days, sub_scopes=sub_scopes))
        ]


@admin.register(Scope)
class RetentionScopeAdmin(scopes.ScopeAdmin):
    form = ScopeForm

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        response: Any = super().render_change_form(request, context, *args, **kwargs)
        form = context["adminform"].form
        if isinstance(form, ScopeForm) and form.unconfirmed:
            response.template_name = "admin/accounts/scope/confirm_retention.html"
            response.context_data |= {"form": form, "title": "Erase older memories?"}
        return response


class PersonDeletion(admin.ModelAdmin[Any]):
    """In place of Django's cascade. One person at a time, so the list offers no deleting."""

    def memberships(self, obj: Any) -> list[Member]:
        raise NotImplementedError

    def delete_person(self, asker: User, obj: Any) -> None:
        raise NotImplementedError

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if (obj := self.get_object(request, object_id)) is None:
            raise Http404
        if not self.has_delete_permission(request, obj):
            raise PermissionDenied("You cannot delete yourself. Another admin can.")
        asker = request.user
        assert isinstance(asker, User)
        try:
            if request.method == "POST":
                self.delete_person(asker, obj)
                self.message_user(request, f"Deleted {obj}. Their own scopes are being erased.")
                return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
            previews = [member.preview(asker, each) for each in self.memberships(obj)]
        except Problem as problem:
            raise PermissionDenied(problem.message) from None
        context = {
            **self.admin_site.each_context(request),
            "title": f"Delete {obj}?",
            "opts": self.opts,
            "original": obj,
            "previews": previews,
            "whole_account": isinstance(obj, User),
            "is_refused": any(each.obstacle for each in previews),
        }
        return TemplateResponse(request, "admin/accounts/confirm_deletion.html", context)


@admin.register(Member)
class DeletingMemberAdmin(PersonDeletion, members.MemberAdmin):
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is not None and obj.user_id != request.user.pk and self.has_change_permission(request, obj)

    def memberships(self, obj: Member) -> list[Member]:
        return [obj]

    def delete_person(self, asker: User, obj: Member) -> None:
        member.delete_member(asker, obj)


@admin.register(User)
class DeletingUserAdmin(PersonDeletion, users.ServerUserAdmin):
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is not None and obj != request.user and is_server_admin(request)

    def memberships(self, obj: User) -> list[Member]:
        return list(Member.objects.filter(user=obj).order_by("team__name"))

    def delete_person(self, asker: User, obj: User) -> None:
        member.delete_user(asker, obj)
