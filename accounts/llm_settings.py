"""The LLM's settings as one actor may see and change them."""

from collections.abc import Mapping
from dataclasses import dataclass
from time import monotonic
from typing import Any

from django.db import transaction

from accounts import audit, llm, llm_config, llm_usage
from accounts.access import Actor
from core.errors import Forbidden
from inference.llm.endpoint import Endpoint
from inference.llm.errors import LlmFailure, Reason

_FOR_ANY_KEY = {"llm_configured", "llm_key_set", "llm_model", "llm_extraction"}
# Time for a local server to load its model, and below the minute that proxies commonly wait.
TEST_SECONDS = 45
_TEST_PROMPT = 'This is a test of the connection. Answer with this JSON alone: {"ok": true}'
_TEST_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Trial:
    ok: bool
    message: str
    reason: Reason | None = None


def change(actor: Actor, asked: Mapping[str, Any]) -> None:
    team = actor.team
    _require_admin(actor)
    actor.require_writer()
    changes = {name.removeprefix("llm_"): "" if value is None else value for name, value in asked.items()}
    extraction = bool(changes.pop("extraction", team.llm_extraction))
    instructions = changes.pop("instructions", team.llm_instructions).strip()
    if changes and not _is_server_admin(actor):
        raise Forbidden(
            "Only a server admin can set the LLM and its budget. "
            "A team's admin sets llm_extraction and llm_instructions."
        )
    with transaction.atomic():
        if changes:
            llm_config.change(changes, by=f"server-admin:{actor.principal.user}")
        if extraction != team.llm_extraction:
            team.llm_extraction = extraction
            team.save(update_fields=["llm_extraction"])
            audit.record(actor, "team.change", name=team.name, llm_extraction=extraction)
        if instructions != team.llm_instructions:
            team.llm_instructions = instructions
            team.save(update_fields=["llm_instructions"])
            audit.record(actor, "team.change", name=team.name, llm_instructions=bool(instructions))


def try_out(actor: Actor) -> Trial:
    """Ask the LLM a question that holds no stored text. It is asked even during a pause, which an answer ends."""
    _require_admin(actor)
    actor.require_writer()
    started = monotonic()
    try:
        llm.ask_json(
            actor.team,
            _TEST_PROMPT,
            {},
            validate=_require_ok,
            schema=_TEST_SCHEMA,
            seconds=TEST_SECONDS,
            in_request=True,
            despite_pause=True,
        )
    except LlmFailure as failure:
        return Trial(False, failure.message, failure.reason)
    llm_usage.end_pauses(actor.team)
    return Trial(True, f"The LLM works. It answered in {monotonic() - started:.1f} s.")


def _require_ok(answer: Any) -> None:
    if not isinstance(answer, dict) or "ok" not in answer:
        raise ValueError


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
    endpoint = config.endpoint or Endpoint("")
    unreadable = config.key_unreadable and f"{llm_config.UNREADABLE_KEY} {llm_config.ENTER_KEY_AGAIN}"
    shown = {
        "llm_configured": config.endpoint is not None,
        "llm_url": endpoint.url if _is_server_admin(actor) else "",
        "llm_key_set": bool(endpoint.key),
        "llm_model": endpoint.model or config.model,
        "llm_set_by_environment": [f"llm_{name}" for name in llm_config.set_by_environment()],
        "llm_daily_tokens": config.daily_tokens,
        "llm_extraction": actor.team.llm_extraction,
        "llm_instructions": actor.team.llm_instructions,
        "llm_last_success_at": llm_usage.last_success_at(actor.team),
        "llm_tokens_today": usage.tokens,
        "llm_requests_today": usage.requests,
        "llm_last_failure": unreadable or usage.last_failure,
        "llm_paused_until": pause and pause.paused_until,
    }
    if not _is_admin(actor):
        shown = {name: value if name in _FOR_ANY_KEY else None for name, value in shown.items()}
    return shown
