"""The check that the stored LLM key can be read. The LLM itself is not called."""

from accounts import llm_config
from brainkeep.doctor.findings import Finding, failure, fine


def key() -> Finding:
    config = llm_config.current()
    if config.key_unreadable:
        return failure(llm_config.UNREADABLE_KEY, llm_config.ENTER_KEY_AGAIN)
    return fine("It can be read." if config.endpoint and config.endpoint.key else "None is set.")
