"""The one error that leaves this package."""

# Libraries explain themselves over paragraphs; the cause is in the first words.
CAUSE_CHARACTERS = 200


class ModelUnavailable(Exception):
    """A model cannot be fetched, loaded or run. The message is one line, and names the cause."""


def unavailable(name: str, cause: str) -> ModelUnavailable:
    return ModelUnavailable(f"The model {name!r} is unavailable: {cause.rstrip('.')}.")


def describe(error: Exception) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, ModelUnavailable) else f"{type(error).__name__}: {text[:CAUSE_CHARACTERS]}"
