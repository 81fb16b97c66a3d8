"""The server's LLM, for server admins, and each team's use of it."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from accounts import llm_config
from accounts.admin.base import ReadOnlyTeamAdmin, TeamFilter, who
from accounts.models import LlmConfig, LlmUsage
from accounts.models.llm import MOST_DAILY_TOKENS
from core.errors import Problem


class LlmForm(forms.ModelForm[LlmConfig]):
    new_key = forms.CharField(
        required=False,
        # Or a browser would fill in the admin's own password.
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text="Leave empty to keep the stored key. It is encrypted, never shown, and left out of backups.",
    )
    remove_key = forms.BooleanField(required=False)

    class Meta:
        help_texts = {
            "url": "The full chat-completions URL. Changing it drops the stored key. Empty, with a key: Gemini.",
        }

    def clean(self) -> None:
        super().clean()
        for field, name in (("url", "url"), ("new_key", "key"), ("model", "model")):
            if self.cleaned_data.get(field):
                try:
                    llm_config.checked(name, self.cleaned_data[field])
                except Problem as problem:
                    self.add_error(field, _why(problem))
        if self.cleaned_data.get("daily_tokens", 0) > MOST_DAILY_TOKENS:
            self.add_error("daily_tokens", f"At most {MOST_DAILY_TOKENS}.")

    def changes(self) -> dict[str, Any]:
        data = self.cleaned_data
        changes = {name: data[name] for name in self.changed_data if name in ("url", "model", "daily_tokens")}
        if "key" not in llm_config.set_by_environment() and (data.get("new_key") or data.get("remove_key")):
            changes["key"] = data["new_key"]
            # The key is for the URL that the page showed, even if another has been stored since.
            changes["url"] = data["url"]
        return changes


def _why(problem: Problem) -> str:
    return next(iter(problem.fields.values()), [problem.message])[0]


@admin.register(LlmConfig)
class LlmConfigAdmin(admin.ModelAdmin[LlmConfig]):
    form = LlmForm
    readonly_fields = ("in_use",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        fixed = llm_config.set_by_environment()
        names = ("in_use", "url", "new_key", "remove_key", "model", "daily_tokens")
        return [name for name in names if name.rpartition("_")[2] not in fixed]

    @admin.display(description="In use")
    def in_use(self, obj: LlmConfig) -> str:
        config = llm_config.current()
        if config.key_unreadable:
            return format_html(
                '<div class="errornote">{} Enter it again below, or remove it.</div>', llm_config.UNREADABLE_KEY
            )
        llm = config.endpoint
        if llm is None:
            return "None. Nothing leaves this machine."
        source = " Set by the environment." if "url" in llm_config.set_by_environment() else ""
        return f"{llm.model or 'The default model'} at {llm.url}, with {'a' if llm.key else 'no'} key.{source}"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:accounts_llmconfig_change", self.get_queryset(request).get_or_create()[0].pk)

    def change_view(self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None) -> Any:
        context = {"title": "LLM settings", "subtitle": None, "show_save_and_continue": False}
        return super().change_view(request, object_id, form_url, context)

    def save_model(self, request: HttpRequest, obj: LlmConfig, form: Any, change: bool) -> None:
        llm_config.change(form.changes(), by=who(request, None))


@admin.register(LlmUsage)
class LlmUsageAdmin(ReadOnlyTeamAdmin):
    list_display = ("day", "team", "tokens", "requests", "last_success_at", "last_failure", "paused_until")
    list_display_links = None
    list_filter = (("team", TeamFilter),)
    ordering = ("-day", "team")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "LLM usage"})
