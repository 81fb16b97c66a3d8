"""The admin's page for a scope, which asks before a shorter retention period erases anything."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from accounts.admin import scopes
from accounts.models import Scope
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
