"""Keys: issued, shown once, and revoked, but never deleted, since the audit log names them."""

import shlex
from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Case, Q, QuerySet, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from accounts import keys, takeover
from accounts.admin.base import TeamAdmin, TeamFilter, who
from accounts.admin_site import is_server_admin
from accounts.models import Key, Principal, Team
from core.decorators import allowing
from core.errors import Invalid

# Good in itself, but refused until an admin switches its owner, or OAuth, on again.
_PAUSED = (
    Q(principal__is_active=False)
    | Q(principal__user__is_active=False)
    | (Q(principal__team__allows_oauth=False) & ~Q(oauth_host=""))
)


class NewKeyForm(forms.ModelForm[Key]):
    # One a line, because a sub-scope's name may hold a comma.
    pins = forms.CharField(
        label="Pinned scopes",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Limit the key to these scopes, one a line: ops, ./customer-42 or ./* for all of its sub-scopes.",
    )

    def clean_principal(self) -> Principal:
        principal = self.cleaned_data["principal"]
        if not principal.may_act:
            raise forms.ValidationError(f"{principal} is switched off, so the key would not work.")
        return principal

    def clean_expires_at(self) -> datetime | None:
        expires_at = self.cleaned_data["expires_at"]
        if expires_at and expires_at <= timezone.now():
            raise forms.ValidationError("Choose a time in the future, or leave this empty for a key that lasts.")
        return expires_at

    def clean_pins(self) -> list[str]:
        principal = self.cleaned_data.get("principal")
        try:
            return keys.checked_pins(principal, self.cleaned_data["pins"]) if principal else []
        except Invalid as problem:
            raise forms.ValidationError(problem.fields["pins"]) from None


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, state) for state in ("active", "paused", "expired", "revoked")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Key]) -> QuerySet[Key]:
        revoked, past = Q(revoked_at__isnull=False), Q(expires_at__lte=timezone.now())
        states = {
            "active": ~revoked & ~past & Q(is_paused=False),
            "paused": ~revoked & ~past & Q(is_paused=True),
            "expired": ~revoked & past,
            "revoked": revoked,
        }
        return queryset.filter(states.get(self.value() or "", Q()))


@admin.register(Key)
class KeyAdmin(TeamAdmin):
    team_path = "principal__team"
    list_display = ("prefix", "label", "oauth_host", "principal", "team_name", "state", "rights", "last_used_at")
    list_filter = (("principal__team", TeamFilter), StateFilter, "read_only")
    list_select_related = ("principal__team",)
    search_fields = ("prefix", "label", "principal__name")
    ordering = ("-pk",)
    autocomplete_fields = ("principal",)
    actions = ("revoke",)
    add_form = NewKeyForm
    add_fields = ("principal", "label", "read_only", "pins", "expires_at")
    readonly_fields = (
        "prefix",
        "principal",
        "state",
        "rights",
        "pinned_to",
        "oauth_host",
        "expires_at",
        "last_used_at",
        "created_at",
    )
    fields = ("label", *readonly_fields)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Key]:
        return super().get_queryset(request).annotate(is_paused=Case(When(_PAUSED, then=True), default=False))

    @admin.display(description="State")
    def state(self, key: Any) -> str:
        state = "paused" if key.state == "active" and key.is_paused else key.state
        return format_html('<span class="state state-{0}">{0}</span>', state)

    @admin.display(description="Rights")
    def rights(self, key: Key) -> str:
        return ("read-only" if key.read_only else "its owner's") + (", pinned" if key.pinned_scopes else "")

    @admin.display(description="Pinned to")
    def pinned_to(self, key: Key) -> str:
        pins = format_html_join(", ", "<code>{}</code>", ((name,) for name in key.pinned_scopes))
        return pins or self.get_empty_value_display()

    def team_of(self, obj: Key) -> Team:
        return obj.principal.team

    def audit_details(self, obj: Key) -> dict[str, Any]:
        return {"key": obj.prefix, "owner": obj.principal.handle}

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(allowing("POST")(self.revoke_view))
        return [path("<int:pk>/revoke/", view, name="accounts_key_revoke"), *super().get_urls()]

    def create(self, request: HttpRequest, form: forms.ModelForm[Key]) -> Key:
        given = dict(form.cleaned_data)
        pins = given.pop("pins")
        # Such a key could set the server's LLM, and so decide where every team's memories go.
        if (user := given["principal"].user) and takeover.locked(user).is_superuser and not is_server_admin(request):
            raise PermissionDenied("Only a server admin can make a key for a server admin.")
        issued = keys.issue_key(**given, pinned_scopes=pins, by=who(request, given["principal"].team))
        # Django hands `response_add` nothing but the row and the request.
        request.issued_secret = issued.secret  # type: ignore[attr-defined]
        return issued.record

    def response_add(self, request: HttpRequest, obj: Key, post_url_continue: str | None = None) -> HttpResponse:
        secret = request.issued_secret  # type: ignore[attr-defined]
        # Listing scopes works for every key, be it read-only or pinned, and stores nothing.
        url = request.build_absolute_uri("/api/v1/scopes")
        curl = shlex.join(["curl", url, "-H", f"Authorization: Bearer {secret}"])
        title = f"New key for {obj.principal}"
        return self.show_once(request, "key_issued.html", obj, title=title, secret=secret, curl=curl)

    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, chosen: QuerySet[Key]) -> None:
        standing = list(chosen.filter(revoked_at=None))
        for key in standing:
            keys.revoke_key(key, by=who(request, key.principal.team))
        self.message_user(request, f"Revoked {len(standing)} {'key' if len(standing) == 1 else 'keys'}.")

    def revoke_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        chosen = self.get_queryset(request).filter(pk=pk)
        if not chosen.exists():
            raise Http404
        self.revoke(request, chosen)
        return redirect("admin:accounts_key_change", pk)
