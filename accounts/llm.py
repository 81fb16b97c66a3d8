"""The LLM gateway. The one way to ask the LLM: on behalf of a team, and within its budget."""

from collections.abc import Callable
from typing import Any, TypeVar

from accounts import llm_config, llm_usage
from accounts.models import Team
from inference.llm import client
from inference.llm.errors import LlmFailure, Reason

T = TypeVar("T")


def is_configured() -> bool:
    """Also if its key cannot be read, so that whoever asks learns why there is no answer."""
    config = llm_config.current()
    return config.endpoint is not None or config.key_unreadable


def ask_json(
    team: Team,
    system: str,
    data: Any,
    *,
    validate: Callable[[Any], T],
    schema: dict[str, Any] | None = None,
    seconds: float = 90,
    in_request: bool = False,
    despite_pause: bool = False,
) -> client.Answer[T]:
    """Raises LlmFailure. Call it outside any transaction. It does not look at the team's switch for extraction.

    Instructions go in `system`, and users' text in `data`, which is sent as JSON. `validate` turns the answer into the
    value, or raises ValueError for another try. A server that can will keep to the JSON `schema`, but not all can, so
    `system` must describe the answer too. `seconds` bounds all tries together. With `in_request`, the database
    connection goes back to its pool while the LLM thinks, so never pass it under `try_lock`.
    """
    config = llm_config.current()
    if config.key_unreadable:
        raise LlmFailure(Reason.NOT_CONFIGURED, f"{llm_config.UNREADABLE_KEY} {llm_config.ENTER_KEY_AGAIN}")
    if config.endpoint is None:
        raise LlmFailure(Reason.NOT_CONFIGURED, "No LLM is set on this server.")
    meter = llm_usage.TokenMeter(team, config.daily_tokens, in_request=in_request)
    if not despite_pause:
        meter.require_unpaused()
    try:
        answer = client.ask_json(
            config.endpoint, system, data, validate=validate, schema=schema, meter=meter, seconds=seconds
        )
    except LlmFailure as failure:
        meter.note_failure(failure)
        raise
    meter.note_success()
    return answer
