"""The LLM's settings as one actor may see and change them."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from accounts import audit, llm_config, llm_usage
from accounts.access import Actor
from core.errors import Forbidden
from inference.llm.endpoint import Endpoint

_FOR_ANY_KEY = {"llm_configured", "llm_key_set", "llm_model", "llm_extraction"}


def change(actor: Actor, asked: Mapping[str, Any]) -> None:
    team = actor.team
    _require_admin(actor)
    actor.require_writer()
    changes = {name.removeprefix("llm_"): "" if value is None else value for name, value in asked.items()}
    extraction = bool(changes.pop("extraction", team.llm_extraction))
    if changes and not _is_server_admin(actor):
        raise Forbidden("Only a server admin can set the LLM and its budget. A team's admin sets llm_extraction.")
    with transaction.atomic():
        if changes:
            llm_config.change(changes, by=f"server-admin:{actor.principal.user}")
        if extraction != team.llm_extraction:
            team.llm_extraction = extraction
            team.save(update_fields=["llm_extraction"])
            audit.record(actor, "team.change", name=team.name, llm_extraction=extraction)


def _is_server_admin(actor: Actor) -> bool:
    user = actor.principal.user
    return bool(user and user.is_active and user.is_superuser)


def _is_admin(actor: Actor) -> bool:
    return not actor.pins and (actor.is_admin or _is_server_admin(actor))


def _require_admin(actor: Actor) -> None:
    if not _is_admin(actor):
        raise Forbidden("This needs the key of an admin, and one that is not pinned to scopes.")


def read(actor: Actor) -> dict[str, Any]:
    config, usage, pause = llm_config.current(), llm_usage.today(actor.team), llm_usage.pause_of(actor.team)
    llm = config.endpoint or Endpoint("")
    unreadable = config.key_unreadable and f"{llm_config.UNREADABLE_KEY} {llm_config.ENTER_KEY_AGAIN}"
    shown = {
        "llm_configured": config.endpoint is not None,
        "llm_url": llm.url if _is_server_admin(actor) else "",
        "llm_key_set": bool(llm.key),
        "llm_model": llm.model or config.model,
        "llm_set_by_environment": [f"llm_{name}" for name in llm_config.set_by_environment()],
        "llm_daily_tokens": config.daily_tokens,
        "llm_extraction": actor.team.llm_extraction,
        "llm_tokens_today": usage.tokens,
        "llm_requests_today": usage.requests,
        "llm_last_failure": unreadable or usage.last_failure,
        "llm_paused_until": pause and pause.paused_until,
    }
    if not _is_admin(actor):
        shown = {name: value if name in _FOR_ANY_KEY else None for name, value in shown.items()}
    return shown
