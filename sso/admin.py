"""Providers, for server admins. Join rules and requirements, for each team's admins."""

from importlib import import_module
from typing import Any

from allauth.account.models import EmailAddress
from allauth.core import context
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from allauth.utils import build_absolute_uri
from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from accounts import audit, events
from accounts.admin.base import TeamAdmin, TeamFilter, administered_teams, who
from accounts.models import Member, Team
from core import encryption
from core.errors import Invalid
from sso import requirements
from sso.models import JoinRule, Provider, Requirement, validate_issuer
from sso.oidc import UNREADABLE_SECRET, discovered_issuer

# allauth's pages would show secrets, and change accounts with no audit row.
for _app in ("account", "socialaccount", "mfa"):
    import_module(f"allauth.{_app}.admin")
admin.site.unregister([EmailAddress, Authenticator, SocialAccount, SocialApp, SocialToken])


class ProviderForm(forms.ModelForm[Provider]):
    secret = forms.CharField(
        label="Client secret",
        required=False,
        max_length=1000,
        # Or a browser would fill in the admin's own password.
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text="It is encrypted and never shown. Once one is stored, leave this empty to keep it.",
    )

    class Meta:
        widgets = {"issuer": forms.TextInput({"class": "vLargeTextField"})}

    def clean_issuer(self) -> str:
        """An unchanged one is not checked, so that the other fields can be saved while the provider is down."""
        issuer = self.cleaned_data["issuer"]
        if issuer == self.instance.issuer:
            return issuer
        # The model's validators run only after this, and an address that they refuse must not be called.
        validate_issuer(issuer)
        try:
            named = discovered_issuer(issuer)
        except Invalid as problem:
            raise forms.ValidationError(problem.message) from None
        if named != issuer:
            raise forms.ValidationError(
                f"You entered “{issuer}”, but the provider calls itself “{named}”. The two must match exactly."
            )
        return issuer

    def clean_secret(self) -> str:
        secret = self.cleaned_data["secret"]
        if not (secret or encryption.decrypt(self.instance.encrypted_secret)):
            raise forms.ValidationError(UNREADABLE_SECRET if self.instance.pk else "Enter the client secret.")
        return secret


@admin.register(Provider)
class ProviderAdmin(admin.ModelAdmin[Provider]):
    form = ProviderForm
    list_display = ("name", "issuer", "redirect_uri")
    fields = ("name", "slug", "redirect_uri", "issuer", "client_id", "secret", "scopes", "groups_claim")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        if obj is None:
            return ("redirect_uri",)
        return ("redirect_uri", "slug", "issuer") if obj.identities.exists() else ("redirect_uri", "slug")

    @admin.display(description="Redirect URI to register")
    def redirect_uri(self, obj: Provider) -> str:
        return build_absolute_uri(context.request, reverse("openid_connect_callback", args=[obj.slug or "SLUG"]))

    def save_model(self, request: HttpRequest, obj: Provider, form: Any, change: bool) -> None:
        if secret := form.cleaned_data["secret"]:
            obj.encrypted_secret = encryption.encrypt(secret)
        obj.save()
        if form.changed_data:
            self._record(request, obj, "change" if change else "create", changed=form.changed_data)

    def delete_model(self, request: HttpRequest, obj: Provider) -> None:
        self._record(request, obj, "delete")
        obj.delete()

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for provider in queryset:
            self.delete_model(request, provider)

    def _record(self, request: HttpRequest, obj: Provider, verb: str, **details: Any) -> None:
        """A provider can vouch for a member of any team, so each is told."""
        for team in Team.objects.all():
            audit.record_for(team, who(request, None), f"provider.{verb}", name=obj.name, **details)


class NamesProvider(TeamAdmin):
    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """A team's admin may choose a provider, though not open its page."""
        if db_field.related_model is Provider:
            return db_field.formfield(**kwargs)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)


@admin.register(JoinRule)
class JoinRuleAdmin(NamesProvider):
    list_display = ("value", "kind", "provider", "team", "role")
    list_filter = (("team", TeamFilter),)
    list_select_related = ("team", "provider")
    autocomplete_fields = ("team",)
    add_fields = fields = ("team", "provider", "kind", "value", "role")
    readonly_fields = ("team",)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def audit_details(self, obj: JoinRule) -> dict[str, Any]:
        return {"provider": obj.provider.name, "kind": obj.kind, "value": obj.value, "role": obj.role}

    def create(self, request: HttpRequest, form: forms.ModelForm[JoinRule]) -> JoinRule:
        rule = form.save()
        self.record(request, rule, "create")
        return rule

    def delete_model(self, request: HttpRequest, obj: JoinRule) -> None:
        self.record(request, obj, "delete")
        obj.delete()

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for rule in queryset:
            self.delete_model(request, rule)


class NoLockOutForm(forms.ModelForm[Requirement]):
    """Only somebody who meets a requirement can switch it on. A link from the server does not count here."""

    def clean(self) -> None:
        super().clean()
        request = context.request
        new = {name: self.cleaned_data.get(name) for name in self.changed_data}
        is_member = Member.objects.filter(team=self.instance.team, user=request.user, is_active=True).exists()
        providers = [provider] if (provider := new.get("provider")) and is_member else []
        second_factor = bool(new.get("second_factor"))
        if (providers or second_factor) and (
            step := requirements.unproved(request.session, request.user, providers, second_factor)
        ):
            first = f"sign in with {step.provider}" if step.provider else "set up a second factor and sign in with it"
            raise forms.ValidationError(f"This could lock you out. First {first}, under Settings in the dashboard.")


@admin.register(Requirement)
class RequirementAdmin(NamesProvider):
    form = NoLockOutForm
    list_display = ("team", "provider", "second_factor")
    list_select_related = ("team", "provider")
    fields = ("team", "provider", "second_factor")
    readonly_fields = ("team",)
    ordering = ("team__name",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def audit_details(self, obj: Requirement) -> dict[str, Any]:
        return {"provider": obj.provider.name if obj.provider else "", "second_factor": obj.second_factor}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        lacking = administered_teams(request).exclude(pk__in=Requirement.objects.values("team"))
        Requirement.objects.bulk_create([Requirement(team=team) for team in lacking], ignore_conflicts=True)
        return super().changelist_view(request, extra_context)

    def save_model(self, request: HttpRequest, obj: Requirement, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        events.access_changed([obj.team_id])
