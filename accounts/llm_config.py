"""LLM configuration: which LLM the server uses. The environment wins over what a server admin has stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import transaction

from accounts import llm_usage
from accounts.models import AuditEvent, LlmConfig, Team
from core import encryption
from core.errors import Conflict, Invalid
from inference.llm.endpoint import Endpoint, check_key, check_model, check_url, resolve

CHECKS: dict[str, Callable[[str], str]] = {"url": check_url, "key": check_key, "model": check_model}
UNREADABLE_KEY = (
    "The stored LLM key cannot be decrypted, so the LLM is not called: the server has been restored from a backup, "
    "or its encryption key has changed."
)
ENTER_KEY_AGAIN = "A server admin must enter the key again, under LLM settings in the admin."


@dataclass(frozen=True)
class Config:
    endpoint: Endpoint | None
    daily_tokens: int
    # As it was set, which may be before there is a URL or a key to use it with.
    model: str
    # There is then no endpoint, since memories must not go to one that would refuse them.
    key_unreadable: bool = False


def current() -> Config:
    stored = LlmConfig.objects.first() or LlmConfig()
    fixed = set_by_environment()
    # A URL and a key always come from the same place, so that no key goes to an address it was not given for.
    url, key = (settings.LLM_URL, settings.LLM_KEY) if "url" in fixed else (stored.url, _key_of(stored))
    model = settings.LLM_MODEL if "model" in fixed else stored.model
    if key is None:
        return Config(None, stored.daily_tokens, model, key_unreadable=True)
    return Config(resolve(url, key, model), stored.daily_tokens, model)


def _key_of(stored: LlmConfig) -> str | None:
    return encryption.decrypt(stored.encrypted_key) if stored.encrypted_key else ""


def set_by_environment() -> list[str]:
    if settings.LLM_URL or settings.LLM_KEY:
        return ["url", "key", "model"]
    return ["model"] if settings.LLM_MODEL else []


def checked(name: str, text: str) -> str:
    """A URL, key or model as it may be stored. The empty string removes it."""
    if name in set_by_environment():
        raise Conflict(f"llm_{name} is decided by the server's environment (BRAIN_LLM_*). Change it there.")
    try:
        return CHECKS[name](text.strip()) if text.strip() else ""
    except ValueError as error:
        raise Invalid.field(f"llm_{name}", f"It {error}.") from None


@transaction.atomic
def change(changes: Mapping[str, Any], *, by: str) -> None:
    """For a server admin. `changes` has any of url, key, model and daily_tokens. A new URL drops the old key."""
    wanted = {name: checked(name, value) if name in CHECKS else value for name, value in changes.items()}
    LlmConfig.objects.bulk_create([LlmConfig()], ignore_conflicts=True)
    stored = LlmConfig.objects.select_for_update().get()
    if wanted.get("url", stored.url) != stored.url:
        wanted.setdefault("key", "")
    llm_usage.end_pauses()
    before = {**vars(stored), "key": _key_of(stored)}
    if changed := {name: value for name, value in wanted.items() if value != before[name]}:
        columns = dict(changed)
        if (key := columns.pop("key", None)) is not None:
            columns["encrypted_key"] = key and encryption.encrypt(key)
        LlmConfig.objects.update(**columns)
        # It decides where every team's memories may go, so each is told. Names only, as a value may be secret.
        AuditEvent.objects.bulk_create(
            AuditEvent(team=team, who=by, action="llm.change", details={"changed": sorted(changed)})
            for team in Team.objects.all()
        )
